#include "report/stack_text.h"

#include <inttypes.h>

#include "base/heap.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_NAME = 100, MAX_ALIGNED = 44 };

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static const char *name_of(const struct frame *frame)
{
    if (!frame->function)
        return heap_printf("0x%" PRIx64, frame->address);
    const char *name = text_inert(frame->function);
    size_t length = strnlen(name, MAX_NAME);
    while ((name[length] & 0xc0) == 0x80)
        length--;
    return name[length] ? heap_printf("%.*s...", (int)length, name) : name;
}

static const char *file_of(const struct frame *frame)
{
    const char *file = text_inert(frame->file ? path_base(frame->file) : "");
    return frame->file && frame->line ? heap_printf("%s:%d", file, frame->line) : file;
}

static const char *module_of(const struct frame *frame)
{
    return text_inert(frame->module ? path_base(frame->module) : "");
}

/* A run of nameless frames in one module says no more than its first. */
static bool is_shown(const struct frame *frame, const struct frame *previous, enum frame_role up_to)
{
    return frame->role <= up_to && (frame->function || !previous || previous->function ||
                                    strcmp(module_of(frame), module_of(previous)) != 0);
}

static struct stack fold(const struct stack *stack, enum frame_role up_to,
                         const struct frame *marked)
{
    struct stack shown = {HEAP_NEW(const struct frame *, stack->depth), 0, stack->truncated};
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->frames[i] == marked ||
            is_shown(stack->frames[i], shown.depth ? shown.frames[shown.depth - 1] : NULL, up_to))
            shown.frames[shown.depth++] = stack->frames[i];
    return shown.depth || up_to == FRAME_INTERPRETER ? shown : fold(stack, up_to + 1, marked);
}

/* Which frames fit: the innermost ones, then from the marked one outward. */
struct selection {
    size_t head_end, tail_start, tail_end;
};

static struct selection select_frames(const struct stack *shown, size_t mark, size_t max_lines)
{
    if (shown->depth <= max_lines + 1)
        return (struct selection){shown->depth, shown->depth, shown->depth};
    if (mark == shown->depth || mark < max_lines)
        return (struct selection){max_lines, max_lines, max_lines};
    size_t tail = shown->depth - mark < max_lines / 2 ? shown->depth - mark : max_lines / 2;
    return (struct selection){max_lines - tail, mark, mark + tail};
}

static bool is_selected(struct selection selection, size_t index)
{
    return index < selection.head_end ||
           (index >= selection.tail_start && index < selection.tail_end);
}

static void widen(int *width, const char *text)
{
    if (width_of(text) > *width && width_of(text) <= MAX_ALIGNED)
        *width = width_of(text);
}

static const char *padded(const char *text, int width)
{
    return heap_printf("%s%*s", text, width > width_of(text) ? width - width_of(text) : 0, "");
}

static void write_frame(const struct frame *frame, bool marked, const int widths[2],
                        const struct style *style, FILE *out)
{
    const char *last = marked && frame->source ? text_inert(frame->source) : module_of(frame);
    char *line = heap_printf("%s  %s  %s", padded(name_of(frame), widths[0]),
                             padded(file_of(frame), widths[1]), last);
    fprintf(out, "%s  %c %s%s\n", marked ? style->bold : "", marked ? '>' : ' ', path_trim(line),
            marked ? style->plain : "");
}

void stack_text_write(const struct stack *stack, size_t max_lines, const struct style *style,
                      FILE *out)
{
    const struct frame *marked = stack_user_frame(stack);
    struct stack shown = fold(stack, FRAME_LIBRARY, marked);
    size_t mark = 0;
    while (mark < shown.depth && shown.frames[mark] != marked)
        mark++;
    struct selection selection = select_frames(&shown, mark, max_lines);

    int widths[2] = {0};
    for (size_t i = 0; i < shown.depth; i++) {
        if (is_selected(selection, i)) {
            widen(&widths[0], name_of(shown.frames[i]));
            widen(&widths[1], file_of(shown.frames[i]));
        }
    }
    for (size_t i = 0, skipped = 0; i <= shown.depth; i++) {
        if (i < shown.depth && !is_selected(selection, i)) {
            skipped++;
            continue;
        }
        if (skipped)
            fprintf(out, "    %s... %s%s\n", style->faint, text_count(skipped, "more frame"),
                    style->plain);
        skipped = 0;
        if (i < shown.depth)
            write_frame(shown.frames[i], i == mark, widths, style, out);
    }
    if (stack->truncated)
        fprintf(out, "    %s... deeper than gpuleak records%s\n", style->faint, style->plain);
}

const char *stack_text_place(const struct stack *stack)
{
    const struct frame *frame = stack_user_frame(stack);
    if (!frame && stack->depth)
        frame = fold(stack, FRAME_LIBRARY, NULL).frames[0];
    if (!frame)
        return "";
    return heap_printf("%s in %s", frame->file ? file_of(frame) : module_of(frame), name_of(frame));
}
