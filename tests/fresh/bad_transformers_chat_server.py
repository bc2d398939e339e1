"""Serve chats with a small GPT-2; hanging up forgets the user but not their key-value cache."""

import asyncio

import torch
from transformers import GPT2Config, GPT2LMHeadModel


class ChatServer:
    def __init__(self):
        config = GPT2Config(vocab_size=1000, n_embd=192, n_layer=3, n_head=4, n_positions=256)
        config.bos_token_id = config.eos_token_id = 0
        config._attn_implementation = "eager"
        self.model = GPT2LMHeadModel(config).cuda().eval()
        self.online = set()
        self.context = {}

    @torch.no_grad()
    def reply(self, user, tokens):
        self.online.add(user)
        output = self.model(tokens.cuda(), cache=self.context.get(user), use_cache=True)
        self.context[user] = output.cache
        return output.logits[0, -1].argmax().item()

    def hang_up(self, user):
        self.online.discard(user)


async def chat(server, seats, user):
    async with seats:
        for _ in range(3):
            server.reply(user, torch.randint(1000, (1, 24)))
            await asyncio.sleep(0)
        server.hang_up(user)


async def main():
    server, seats = ChatServer(), asyncio.Semaphore(3)
    await asyncio.gather(*(chat(server, seats, f"user-{n}") for n in range(30)))
    print(len(server.online), "users still online")


asyncio.run(main())
