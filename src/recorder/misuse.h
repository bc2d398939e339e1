/* Decides whether a release is misuse. Called between the ledger's two halves, with no lock. */
#pragma once

#include "recorder/events.h"

/* Before the driver call: records what looks wrong. */
void misuse_suspect(struct release *release);

/* After it: withdraws that if the driver's answer clears the program. */
void misuse_judge(const struct release *release, enum outcome outcome);
