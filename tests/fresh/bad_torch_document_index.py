"""Index documents by their first token; each stored slice pins its batch's whole hidden state."""

import torch
from torch import nn


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(5000, 128)
        self.mix = nn.Sequential(nn.Linear(128, 128), nn.GELU(), nn.LayerNorm(128))

    def forward(self, tokens):
        hidden = self.embed(tokens)
        return self.mix(hidden + hidden.mean(dim=1, keepdim=True))


@torch.no_grad()
def main():
    encoder = Encoder().cuda().eval()
    corpus = torch.randint(5000, (400, 200))
    vectors = []
    for documents in corpus.split(16):
        hidden = encoder(documents.cuda())
        vectors.append(hidden[:, 0])
    index = torch.cat(vectors)
    for query in torch.randint(5000, (10, 1, 12)):
        scores = encoder(query.cuda())[:, 0] @ index.T
        print("closest document", scores.argmax().item())


if __name__ == "__main__":
    main()
