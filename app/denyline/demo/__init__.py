"""An invented outage, written as the logs and AWS output that it would leave, and put through the real pipeline."""
