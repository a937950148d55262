import ctypes
import socket

from distributed import Client


def hold_the_lock():
    ctypes.PyDLL(None).sleep(45)  # PyDLL keeps the GIL for the length of the call
    return f"held the lock on {socket.gethostname()}"


client = Client("demo-dask-scheduler:8786", timeout=120)
client.wait_for_workers(2)
numbers = client.submit(list, range(1000), workers="demo-dask-worker-0")
print(client.submit(sum, numbers, workers="demo-dask-worker-1").result())
print(client.submit(hold_the_lock, workers="demo-dask-worker-0").result())
