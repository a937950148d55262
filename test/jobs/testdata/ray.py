import socket

import ray


@ray.remote
def total(numbers):
    return f"{sum(numbers)} on {socket.gethostname()}"


ray.init("ray://demo-ray-client:10001", log_to_driver=False)
# The padding makes the list too large to travel inline, so it goes from the head's object store to the worker's.
numbers = ray.put(list(range(1000)) + [0] * 200_000)
print(ray.get(total.remote(numbers)))
