"""Three days of a small cluster whose access is edited at random, while its callers keep trying."""

import random
from dataclasses import replace

from denyline.demo.scribe import Caller, Scribe, service_account
from denyline_core.common.times import MINUTE, SECOND
from tests.cast import ADMIN, CI, NODE, NOON, OTHER_NODE, STRANGER, TERRAFORM

APP = service_account("shop", "app")
RESOURCES = ("pods", "secrets")


class RandomStory:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.log = Scribe()
        self.now = NOON
        self.rows = {caller.arn: caller for caller in (ADMIN, CI, NODE)}
        self.allowed = set(RESOURCES)
        self.bound = {"app", "deployers"}

    def tell(self, steps):
        for write in (self.write_aws_auth, self.write_role, self.write_binding):
            write()
        calls = [self.node_calls, self.ci_calls, self.app_calls] * 3 + [self.stranger_calls, self.pod_fails]
        edits = [self.edit_aws_auth, self.edit_role, self.edit_binding, self.write_aws_auth, self.write_role]
        for _ in range(steps):
            self.now += self.dice.choice([2, 2, 2, 5, 5, 20, 45, 200, 1600]) * MINUTE + self.dice.randrange(60) * SECOND
            self.dice.choice(calls + edits)()
        return self.log

    def write_aws_auth(self):
        self.log.aws_auth(self.now, TERRAFORM, list(self.rows.values()))

    def write_role(self):
        body = {"rules": [{"apiGroups": [""], "resources": sorted(self.allowed), "verbs": ["list"]}]}
        self.log.request(self.now, TERRAFORM, "update", "roles/shop/reader", requestObject=body, responseObject=body)

    def write_binding(self):
        subjects = {"app": {"kind": "ServiceAccount", "namespace": "shop"}, "deployers": {"kind": "Group"}}
        body = {
            "subjects": [subjects[name] | {"name": name} for name in sorted(self.bound)],
            "roleRef": {"kind": "Role", "name": "reader"},
        }
        target = "rolebindings/shop/reader"
        self.log.request(self.now, TERRAFORM, "update", target, requestObject=body, responseObject=body)

    def edit_aws_auth(self):
        caller = self.dice.choice([CI, NODE, replace(CI, groups=("guests",))])
        if self.rows.pop(caller.arn, None) != caller:
            self.rows[caller.arn] = caller
        self.write_aws_auth()

    def edit_role(self):
        self.allowed ^= {self.dice.choice(RESOURCES)}
        self.write_role()

    def edit_binding(self):
        self.bound ^= {self.dice.choice(["app", "deployers"])}
        self.write_binding()

    def node_calls(self):
        self.authenticate(self.dice.choice([NODE, OTHER_NODE]))

    def stranger_calls(self):
        self.log.deny(self.now, self.dice.choice([STRANGER, None]), "Identity is not mapped")

    def ci_calls(self):
        if caller := self.authenticate(self.rows.get(CI.arn, CI)):
            self.ask(caller, "deployers" in self.bound and "deployers" in caller.groups, 'Group "deployers"')

    def app_calls(self):
        self.ask(APP, "app" in self.bound, 'ServiceAccount "app/shop"')

    def pod_fails(self):
        self.log.refuse_web_identity(self.now, "shop", "app", "reports")

    def authenticate(self, caller: Caller):
        if caller.arn not in self.rows:
            self.log.deny(self.now, caller)
            return None
        self.log.grant(self.now, caller)
        return caller

    def ask(self, caller, is_bound, subject):
        resource = self.dice.choice(RESOURCES)
        if is_bound and resource in self.allowed:
            reason = f'RBAC: allowed by RoleBinding "reader/shop" of Role "reader" to {subject}'
            self.log.request(self.now, caller, "list", f"{resource}/shop", allowed_by=reason)
        else:
            self.log.request(self.now, caller, "list", f"{resource}/shop", 403)


def in_parts(log, parts):
    """The story as so many polls would bring it."""
    times = sorted({at for at, _ in (*log.authenticator, *log.audit, *log.pods)})
    part_of = {at: index * parts // len(times) for index, at in enumerate(times)}
    pieces = [Scribe() for _ in range(parts)]
    for name in ("authenticator", "audit", "pods"):
        for at, line in getattr(log, name):
            getattr(pieces[part_of[at]], name).append((at, line))
    for (at, _), record in zip(log.pods, log.trail, strict=True):
        pieces[part_of[at]].trail.append(record)
    return pieces
