/* Static objects whose destructors come too late to free anything. */
#pragma once

/* At the first GPU call: has what they hold noted as the process exits. */
void statics_watch(void);
