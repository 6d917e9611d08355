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
        self._has_run_in_worker = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._position.share_memory_()  # type: ignore[no-untyped-call]  # a plain pickle or copy is no longer shared

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = get_worker_info()
        if worker is None:
            return map(default_convert, self._loader)
        # A new worker goes by the loader as it was copied. By the time it has started, the next epoch may have been set.
        if self._has_run_in_worker:
            self._loader.epoch, self._loader.start = self._position.tolist()
        self._has_run_in_worker = True
        return map(default_convert, self._loader._share(worker.id, worker.num_workers))

    def set_epoch(self, epoch: int) -> None:
        """As for a loader. Call it on every rank, before the iteration over the DataLoader begins."""
        self._loader.set_epoch(epoch)
        self._position.copy_(torch.tensor([self._loader.epoch, self._loader.start]))
