"""Sources and parsers: from CloudWatch, EKS, IAM, CloudTrail and files to batches for the store."""
