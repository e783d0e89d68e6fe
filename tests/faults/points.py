"""Every named crash point. A test holds this list against the source."""

STEP_POINTS = ["before_commit", "after_commit", "after_publish", "before_ack", "after_ack"]
SAVE_POINTS = ["before_save", "after_save"]
SIGNATURE_POINTS = ["before_signature", "after_signature"]
CALL_POINTS = ["before_call", "after_call"]
CARD_POINTS = [
    "before_issue",
    "after_issue",
    "before_checkout",
    "after_checkout",
    "before_retire",
    "after_retire",
]
FREEZE_POINTS = ["before_freeze", "after_freeze"]
