"""Train a VAE; the validation meter sums losses with their graphs, as no_grad is missing."""

import torch
from torch import nn


class Meter:
    def __init__(self):
        self.total, self.count = 0.0, 0

    def add(self, value):
        self.total += value
        self.count += 1

    def mean(self):
        return float(self.total / self.count)


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(784, 400), nn.ReLU(), nn.Linear(400, 40))
        self.decoder = nn.Sequential(nn.Linear(20, 400), nn.ReLU(), nn.Linear(400, 784))

    def forward(self, images):
        mean, log_variance = self.encoder(images).chunk(2, dim=1)
        code = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2
        return nn.functional.mse_loss(self.decoder(code).sigmoid(), images) + divergence


def main():
    train, valid = torch.rand(1024, 784), torch.rand(512, 784)
    model = VAE().cuda()
    optimizer = torch.optim.Adam(model.parameters())
    meters = []
    for _ in range(6):
        for images in train.split(128):
            optimizer.zero_grad()
            model(images.cuda()).backward()
            optimizer.step()
        meter = Meter()
        for images in valid.split(128):
            meter.add(model(images.cuda()))
        meters.append(meter)
    print("validation curve", [round(meter.mean(), 4) for meter in meters])


if __name__ == "__main__":
    main()
