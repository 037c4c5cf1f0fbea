"""Any refusal by AWS, from whatever program: IAM's own sentence, or else an error code in the dress of some SDK."""

import re

from denyline_core.common import arn
from denyline_core.diagnosis.reasons import Reason
from denyline_core.diagnosis.signature import Signature
from denyline_ingest.parsers.pods.iam_actions import action_of_operation
from denyline_ingest.parsers.pods.meaning import Meaning

_CODE = r"(?: AccessDenied (?:Exception)? | UnauthorizedOperation | AuthorizationError (?:Exception)? )"

# Applications say "access denied" too, so a code counts only beside some sign of an SDK.
_DRESSED_CODE = rf"""
    api\ error\ (?: {_CODE} | Forbidden ) | StatusCode:\ 40[03],\ RequestID: .{{0,200}} {_CODE}        # Go 2
    | (?: {_CODE} | Forbidden:\ Forbidden ) :? \ .{{0,300}} (?: status\ code:\ 40 | request\ id )      # Go 1
    | An\ error\ occurred\ \( (?: {_CODE} | 403 ) \)                                                   # Python, CLI
    | (?: Access\ Denied | Forbidden | S3Exception: (?:\ null)? ) \ \(Service:\ [\w\ ]+ [;,] \ Status\ Code:\ 40[03]
    | Access\ Denied\ \(Service:\ \w+ | \.model\. {_CODE} | Error\ Code:\ {_CODE}                      # Java
    | \b AccessDenied:\ Access\ Denied | {_CODE} .{{0,300}} \$ (?:metadata|fault)                      # JavaScript
    | Aws::\w+::Errors:: (?: {_CODE} | Forbidden )                                                     # Ruby
    | Amazon \w+ Exception:\ Access\ Denied | \.Model\. {_CODE} | with\ Error\ Code\ Forbidden         # .NET
    | {_CODE} \ \(client\)                                                                             # PHP
    | unhandled\ error\ \( {_CODE} | code:\ (?:Some\()? \\?" {_CODE} \\?" \)? ,\ message               # Rust
    | Exception\ name:\ {_CODE} | AWS\ Error\ ACCESS_DENIED                                            # C++
    | <Code> {_CODE} </Code> | __type \W{{1,8}} (?:[\w.]+\#)? {_CODE}                                   # AWS's answer
    | responded\ with\ error=\W?{_CODE}                                                                # Fluent Bit
"""
_OF_CLOUDFORMATION = r"API:\ [\w-]+:\w+\ (?: You\ are\ not\ authorized | Access\ Denied )"
# Clients of S3 that are not built on an SDK pass on its message alone.
_OF_A_BUCKET = r"\b (?i: bucket | s3 ) \b .{0,200} :\ Access\ Denied \b"
_OWN_WORDS = r"""
    UnauthorizedOperation:\ You\ are\ not | this\ operation\.\ Encoded\ authorization
    | Access\ to\ KMS\ is\ not\ allowed | AccessDeniedException .{0,80} ciphertext\ refers\ to
    | ensure\ you\ have\ the\ right\ AWS\ permissions
    | failed\ to\ call\ \w+:\w+\ due\ to\ missing\ permissions
    | identity-based\ policy\ allows\ the | explicit\ deny\ in\ an?\ [\w\ -]{1,30} (?:policy|boundary)
"""
SIGNATURE = Signature(
    f"{_DRESSED_CODE} | {_OWN_WORDS} | {_OF_CLOUDFORMATION} | {_OF_A_BUCKET}",
    samples=(
        "User: arn:aws:sts::111122223333:assumed-role/web/1 is not authorized to perform: sqs:SendMessage",
        "User: *** is not authorized to perform: *** because no identity-based policy allows the sns:Publish action",
        "operation error S3: HeadObject, https response error StatusCode: 403, api error Forbidden: Forbidden",
        "operation error KMS: Decrypt, https response error StatusCode: 400, RequestID: 1, AccessDeniedException: ",
        "AccessDeniedException: Access to KMS is not allowed\n\tstatus code: 400, request id: 1",
        "Forbidden: Forbidden\n\tstatus code: 403, request id: 1, host id: 2",
        "An error occurred (403) when calling the HeadObject operation: Forbidden",
        "AmazonS3Exception: Forbidden (Service: Amazon S3; Status Code: 403; Error Code: 403 Forbidden)",
        "software.amazon.awssdk.services.s3.model.S3Exception: null (Service: S3, Status Code: 403, Request ID: 1)",
        "AccessDeniedException: UnknownError\n    at run (/app/a.js:1:1) {\n  '$fault': 'client',\n}",
        "Access to KMS is not allowed",
        "Aws::S3::Errors::AccessDenied (Access Denied)",
        "Amazon.S3.AmazonS3Exception: Access Denied",
        'Error executing "PutObject" on "https://a.s3.amazonaws.com/b"; AccessDenied (client): Access Denied',
        'Error { code: "AccessDenied", message: "Access Denied", aws_request_id: "1" }',
        "OSError: When reading information for key 'a': AWS Error ACCESS_DENIED during HeadObject operation",
        "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>",
        "[error] [output:cloudwatch_logs:0] CreateLogStream API responded with error='AccessDeniedException'",
        "Unauthorized operation: failed to call ec2:CreateTags due to missing permissions.",
        "upload to the bucket failed: Access Denied",
        "Subnet CREATE_FAILED API: ec2:CreateSubnet You are not authorized to perform this operation.",
    ),
    markers=(
        *("AccessDenied", "Access Denied", "ACCESS_DENIED", "UnauthorizedOperation", "AuthorizationError"),
        *("ot authorized to", "Encoded auth", "policy allows", "explicit deny"),
        *("error Forbidden", "Forbidden: F", "::Forbidden", "Code Forbidden"),
        *("occurred (403)", "Status Code: 403", "to missing permissions", "right AWS", "Access to KMS"),
    ),
    marked_line=rf"""
    {_DRESSED_CODE} | {_OF_CLOUDFORMATION} | {_OF_A_BUCKET}
    | UnauthorizedOperation | due\ to\ missing\ permissions | right\ AWS\ permissions | Encoded\ authorization
    | ot\ authorized\ to (?: \ perform: | \ perform\ [\w-]+: | (?:\ perform)?$ )
    | Access\ to\ KMS | identity-based\ policy\ allows | explicit\ deny\ in
    # The sign may be on the next line.
    | AccessDenied:\  | (?: ^ | [\s"] ) {_CODE}: | Forbidden:\ Forbidden
    | AccessDenied .* (?: status\ code | request\ id | arn: | ot\ authorized\ to )
    """,
)

_NOT_AUTHORIZED = re.compile(
    r"""
    (?:
        (?: User:?\ \W{0,2} | (?<![\w:]) (?=arn:[\w-]+:sts:) ) (?P<caller> arn: (?: (?!\ arn:) [^"] ){1,400}? )
        [\\"'`]{0,3} \ is\ not\ authorized\ to\ perform:?[ ]
        | not\ authorized\ to\ perform:?\ (?=[\w-]+:[A-Z])
    )
    (?P<action> [\w-]+:\w+ )
    (?: \ on\ resource:?\ \\?"? (?P<resource> (?: <[\w\ -]{1,40}> | [^\s"\\] )+ ) )?
    """,
    re.VERBOSE,
)
_ACTION_ELSEWHERE = re.compile(r"(?:failed to call|policy allows the|API:) ([\w-]+:\w+)")
# Masking an account often eats a colon on either side of it.
_MANGLED_ACCOUNT = re.compile(r":sts:{1,2}([^:]*?):?(?=assumed-role/)")
_FORBIDDEN_BY_POLICY = re.compile(
    r"""
    with\ an\ explicit\ deny
    | because\ no\ (?:
        service\ control\ policy | resource\ control | permissions\ boundary | session\ policy | VPC\ endpoint
    )
    """,
    re.VERBOSE,
)
# These come with a 403 too, but AWS never got as far as asking a policy.
_BAD_CREDENTIALS = re.compile(r"InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken|Request has expired")


def in_iams_words(text: str) -> Meaning | None:
    """IAM's sentence names the action, and mostly the caller and the resource."""
    refusals = list(_NOT_AUTHORIZED.finditer(text))
    if not refusals:
        return None
    with_caller = [refusal for refusal in refusals if refusal["caller"]]
    innermost = (with_caller or refusals)[-1]
    caller = _MANGLED_ACCOUNT.sub(r":sts::\1:", innermost["caller"] or "")
    # The resource may run into the end of an XML element, or of a sentence.
    resource = (innermost["resource"] or "").partition("</")[0].rstrip(".,;:')`")
    return Meaning(_reason(text), innermost["action"], resource, arn.canonical(caller), arn.session_of(caller))


def by_its_code(text: str) -> Meaning | None:
    if not SIGNATURE.search(text) or _BAD_CREDENTIALS.search(text):
        return None
    named = _ACTION_ELSEWHERE.search(text)
    return Meaning(_reason(text), named[1] if named else action_of_operation(text))


def _reason(text: str) -> str:
    if _FORBIDDEN_BY_POLICY.search(text):
        return Reason.AWS_EXPLICIT_DENY.value
    return Reason.AWS_PERMISSION_MISSING.value
