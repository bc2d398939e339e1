"""Ends transformers' generate() at its length limit.

A kernel computes the flag that stops the loop, so on the stand-in it is never set. The length is
known on the host too. Every tensor is still made as on hardware.
"""


def adapt(generation):
    import threading

    thread = threading.local()
    check_length = generation.MaxLengthCriteria.__call__
    goes_on = generation.GenerationMixin._has_unfinished_sequences

    def note_length(self, input_ids, *rest, **named):
        thread.at_limit = input_ids.shape[1] >= self.max_length
        return check_length(self, input_ids, *rest, **named)

    def goes_on_below_limit(*arguments, **named):
        return not vars(thread).pop("at_limit", False) and goes_on(*arguments, **named)

    generation.MaxLengthCriteria.__call__ = note_length
    generation.GenerationMixin._has_unfinished_sequences = goes_on_below_limit
