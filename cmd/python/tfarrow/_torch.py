"""A loader as a PyTorch dataset. Only Dataset.to_torch imports this, and so torch."""

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, default_convert, get_worker_info

from ._loader import Loader


def own_shard() -> tuple[int, int]:
    """Returns this process's rank and the number of ranks."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return 0, 1


class TorchLoader(IterableDataset[dict[str, Any]]):
    """Gives whole batches, so its DataLoader needs batch_size=None. They are the same, in the same order, for any number of workers."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        # A persistent worker keeps its copy of this object, so set_epoch reaches it only through shared memory.
        self._position = torch.tensor([loader.epoch, loader.start])
        self._position.share_memory_()  # type: ignore[no-untyped-call]

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._loader.epoch, self._loader.start = self._position.tolist()
        worker = get_worker_info()
        batches = self._loader._share(worker.id, worker.num_workers) if worker else iter(self._loader)
        return map(default_convert, batches)

    def set_epoch(self, epoch: int) -> None:
        """As for a loader. Call it before each epoch, on every rank."""
        self._loader.set_epoch(epoch)
        self._position.copy_(torch.tensor([self._loader.epoch, self._loader.start]))
