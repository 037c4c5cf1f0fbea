"""The dashboard. Pages are rendered here, and show what the API's own functions return."""

from denyline_web.pages import incidents, lists, mutes, overview, sign_in, tools

ROUTERS = [module.router for module in (overview, incidents, lists, tools, mutes, sign_in)]
