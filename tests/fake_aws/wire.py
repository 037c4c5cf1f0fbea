import json
from dataclasses import dataclass, field
from xml.sax.saxutils import escape


class RefusalError(Exception):
    def __init__(self, code, message="", status=400):
        self.code, self.message, self.status = code, message or code, status


@dataclass
class Reply:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


def as_json(document):
    return Reply(json.dumps(document).encode(), headers={"Content-Type": "application/x-amz-json-1.1"})


def xml(value, item="member"):
    if isinstance(value, dict):
        return "".join(f"<{key}>{xml(inner, item)}</{key}>" for key, inner in value.items())
    if isinstance(value, list):
        return "".join(f"<{item}>{xml(inner, item)}</{item}>" for inner in value)
    return escape(str(value))


def as_query(call, result):
    return Reply(xml({f"{call}Response": {f"{call}Result": result}}).encode())


def as_error(service, refusal):
    error = {"Error": {"Code": refusal.code, "Message": refusal.message}}
    if service in ("iam", "sts", "autoscaling", "sns", "s3", "ec2"):
        wrapped = {"s3": error, "ec2": {"Response": {"Errors": error}}}.get(service, {"ErrorResponse": error})
        return Reply(xml(wrapped).encode(), refusal.status)
    body = json.dumps({"__type": refusal.code, "message": refusal.message}).encode()
    return Reply(body, refusal.status, {"x-amzn-ErrorType": refusal.code})
