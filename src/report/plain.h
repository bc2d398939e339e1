/* The text report. */
#pragma once

#include "analysis/findings.h"

void plain_report_write(const struct findings *findings, bool colour, FILE *out);
