"""What the tests of --check hazards share."""

CHECK = ("--check", "hazards")
SHOW = "compute,shader-write,compute,shader-read"  # A barrier's masks, for vksteps.

# How a finding ends.
UNORDERED = "nothing orders them"
UNFLUSHED = "they are ordered, but no barrier has the write among its source accesses"
UNSEEN = "they are ordered, but no barrier has this one among its destination accesses"
