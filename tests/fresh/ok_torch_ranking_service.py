"""Answer ranking queries on a worker thread, with a bounded cache of encoded catalogues."""

import queue
import random
import threading
from collections import OrderedDict
from concurrent.futures import Future

import torch
from torch import nn


class Ranker(threading.Thread):
    def __init__(self, capacity):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, 256)).cuda()
        self.requests = queue.Queue()
        self.catalogues = OrderedDict()
        self.capacity = capacity

    def catalogue(self, shop):
        if shop not in self.catalogues:
            products = torch.randn(500, 64, generator=torch.Generator().manual_seed(shop))
            self.catalogues[shop] = self.encoder(products.cuda())
            if len(self.catalogues) > self.capacity:
                self.catalogues.popitem(last=False)
        self.catalogues.move_to_end(shop)
        return self.catalogues[shop]

    @torch.inference_mode()
    def run(self):
        while (request := self.requests.get()) is not None:
            shop, query, answer = request
            try:
                scores = self.catalogue(shop) @ self.encoder(query.cuda()).T
                answer.set_result(scores.argmax().item())
            except RuntimeError as error:
                answer.set_exception(error)

    def ask(self, shop, query):
        answer = Future()
        self.requests.put((shop, query, answer))
        return answer.result()


if __name__ == "__main__":
    random.seed(3)
    ranker = Ranker(capacity=12)
    ranker.start()
    try:
        answers = [ranker.ask(random.randrange(40), torch.randn(1, 64)) for _ in range(300)]
    finally:
        ranker.requests.put(None)
        ranker.join()
    print(len(answers), "queries answered")
