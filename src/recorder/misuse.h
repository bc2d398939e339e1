/* Decides whether a release is misuse. Called between the ledger's two halves, with no lock. */
#pragma once

#include "recorder/events.h"

/* Before the driver call, for a release that is not in order: records what looks wrong. */
void misuse_suspect(struct release *release);

/* After it, if there is a suspicion: withdraws that if the driver's answer clears the program. */
void misuse_judge(const struct release *release, enum outcome outcome);

/* As ledger_find_around, until a program has caused too many searches. */
bool misuse_block_around(struct ledger_key key, struct ledger_facts *block);
