/* What the compiler cannot know about the recorder's paths. */
#pragma once

/* Runs at every GPU call: all that it calls is inlined, but for what is RARE. */
#define FREQUENT __attribute__((flatten))
#define RARE __attribute__((noinline, cold))
