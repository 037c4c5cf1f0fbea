"""The REST API, a router to a resource."""

from denyline_web.api import access, data, digest, events, incidents, mutes, operations, report, rollouts, timeline

ROUTERS = [
    module.router for module in (report, incidents, timeline, rollouts, access, events, digest, mutes, data, operations)
]
