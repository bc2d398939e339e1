"""Train a small image classifier with validation, keeping a copy of the best weights."""

import copy

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split


def evaluate(model, loader):
    model.eval()
    correct = 0
    with torch.no_grad():
        for images, labels in loader:
            guesses = model(images.cuda()).argmax(dim=1)
            correct += (guesses == labels.cuda()).sum().item()
    return correct / len(loader.dataset)


def main():
    torch.manual_seed(0)
    data = TensorDataset(torch.rand(640, 1, 28, 28), torch.randint(10, (640,)))
    train, valid = random_split(data, [512, 128])
    train_loader = DataLoader(train, batch_size=64, shuffle=True)
    valid_loader = DataLoader(valid, batch_size=128)
    model = nn.Sequential(
        nn.Flatten(), nn.Linear(784, 1024), nn.ReLU(), nn.Dropout(0.2), nn.Linear(1024, 10)
    ).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=8)
    best_accuracy, best_weights = -1.0, None
    for epoch in range(8):
        model.train()
        for images, labels in train_loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images.cuda()), labels.cuda())
            loss.backward()
            optimizer.step()
        schedule.step()
        accuracy = evaluate(model, valid_loader)
        if accuracy >= best_accuracy:
            best_accuracy, best_weights = accuracy, copy.deepcopy(model.state_dict())
        print(f"epoch {epoch}: accuracy {accuracy:.3f}")
    model.load_state_dict(best_weights)
    print("final accuracy", evaluate(model, valid_loader))


if __name__ == "__main__":
    main()
