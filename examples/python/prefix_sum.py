"""A prefix sum of any length. Its levels stay on the device between launches."""

import numpy as np

import shaderdialect as sd

BLOCK = 128


@sd.compute(workgroup_size=BLOCK)
def scan_blocks(data: sd.Buffer[sd.u32], totals: sd.Buffer[sd.u32]) -> None:
    sums = sd.workgroup_array(sd.u32, BLOCK)
    i, lane = sd.global_id().x, sd.local_id().x
    sums[lane] = data[i] if i < len(data) else 0
    distance = sd.u32(1)
    while distance < BLOCK:
        sd.barrier()
        earlier = sums[lane - distance] if lane >= distance else 0
        sd.barrier()
        sums[lane] += earlier
        distance *= 2
    if i < len(data):
        data[i] = sums[lane]
    if lane == BLOCK - 1:
        totals[sd.workgroup_id().x] = sums[lane]


@sd.compute(workgroup_size=BLOCK)
def add_earlier_blocks(data: sd.Buffer[sd.u32], totals: sd.Buffer[sd.u32]) -> None:
    i = sd.global_id().x
    if BLOCK <= i < len(data):
        data[i] += totals[i // BLOCK - 1]


def prefix_sum(data: sd.DeviceArray) -> None:
    totals = sd.zeros(-(-len(data) // BLOCK), sd.u32)
    scan_blocks.launch(len(data), data, totals)
    if len(totals) > 1:
        prefix_sum(totals)
        add_earlier_blocks.launch(len(data), data, totals)


if __name__ == "__main__":
    numbers = np.random.default_rng(0).integers(0, 100, 50_000, dtype=np.uint32)
    on_device = sd.to_device(numbers)
    prefix_sum(on_device)
    np.testing.assert_array_equal(on_device.numpy(), np.cumsum(numbers))
    print(f"the sums of {len(numbers)} numbers agree with NumPy")
