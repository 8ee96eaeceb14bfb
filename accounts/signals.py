"""What the apps above this one must follow. Each is sent inside the action's transaction, with `actor`."""

from django.dispatch import Signal

machine_revoked = Signal()  # machine
member_restricted = Signal()  # team, user, and `may_view`: whether they are still a viewer
member_removed = Signal()  # team, user
push_changed = Signal()  # the actor has turned push on or off somewhere
policy_changed = Signal()  # team
