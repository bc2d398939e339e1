"""Fine-tune a small BERT with gradient accumulation, unfreezing one more layer each epoch."""

import torch
from transformers import BertConfig, BertForSequenceClassification

ACCUMULATE = 2

config = BertConfig(
    vocab_size=2000,
    hidden_size=192,
    num_hidden_layers=4,
    num_attention_heads=4,
    intermediate_size=768,
    num_labels=3,
    attn_implementation="eager",
)
model = BertForSequenceClassification(config).cuda()
model.bert.requires_grad_(False)
optimizer = torch.optim.AdamW(model.classifier.parameters(), lr=1e-3)
tokens = torch.randint(2000, (48, 32))
labels = torch.randint(3, (48,))

for epoch, layer in enumerate([None, *reversed(model.bert.encoder.layer)]):
    if layer is not None:
        layer.requires_grad_(True)
        optimizer.add_param_group({"params": layer.parameters(), "lr": 2e-5})
    total = 0.0
    for step, rows in enumerate(torch.randperm(48).split(8), start=1):
        output = model(input_ids=tokens[rows].cuda(), labels=labels[rows].cuda())
        (output.loss / ACCUMULATE).backward()
        total += output.loss.item()
        if step % ACCUMULATE == 0:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
    print(f"epoch {epoch}: loss {total / step:.4f}")
