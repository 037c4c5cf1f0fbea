"""Reading from AWS with boto3. Nothing here writes to a cluster or an account."""
