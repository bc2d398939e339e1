/* Defines name as the text of a file. */
#pragma once

#define EMBED_TEXT(name, path)                                                  \
    extern const char name[] __attribute__((visibility("hidden")));             \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name \
            ":\n.incbin \"" path "\"\n.byte 0\n"                                \
            ".popsection")
