/* Exit statuses. */
#pragma once

enum {
    STATUS_NO_VERDICT = 2,
    STATUS_WATCH_BAD_OPTION = 3, /* only from the reporter to the recorder */
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};
