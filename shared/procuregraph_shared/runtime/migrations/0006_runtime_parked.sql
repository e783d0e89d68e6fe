-- Parked messages are listed without reading every message that merely waits.
CREATE INDEX ON runtime.messages (parked_at) WHERE parked_at IS NOT NULL;
