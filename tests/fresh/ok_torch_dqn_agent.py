"""Train a Q-learning agent from a fixed-size replay memory on the GPU, with a target network."""

import copy
import random
from collections import deque

import torch
from torch import nn


class Agent:
    def __init__(self):
        self.online = nn.Sequential(nn.Linear(4096, 128), nn.ReLU(), nn.Linear(128, 4)).cuda()
        self.target = copy.deepcopy(self.online)
        self.optimizer = torch.optim.RMSprop(self.online.parameters(), lr=1e-4)
        self.memory = deque(maxlen=200)

    @torch.no_grad()
    def act(self, state):
        if random.random() < 0.3:
            return random.randrange(4)
        return self.online(state[None]).argmax().item()

    def learn(self):
        states, actions, rewards, following = zip(*random.sample(self.memory, 32), strict=True)
        with torch.no_grad():
            future = self.target(torch.stack(following)).amax(dim=1)
            goal = torch.tensor(rewards).cuda() + 0.99 * future
        taken = torch.tensor(actions).cuda()[:, None]
        value = self.online(torch.stack(states)).gather(1, taken).squeeze(1)
        self.optimizer.zero_grad()
        nn.functional.smooth_l1_loss(value, goal).backward()
        self.optimizer.step()


def main():
    random.seed(0)
    agent = Agent()
    for episode in range(12):
        state, score = torch.rand(4096).cuda(), 0.0
        for step in range(50):
            action = agent.act(state)
            following, reward = torch.rand(4096).cuda(), float(action == step % 4)
            agent.memory.append((state, action, reward, following))
            state, score = following, score + reward
            if len(agent.memory) >= 64 and step % 4 == 0:
                agent.learn()
        agent.target.load_state_dict(agent.online.state_dict())
        print(f"episode {episode}: score {score}")


if __name__ == "__main__":
    main()
