import socket

from mpi4py import MPI

world = MPI.COMM_WORLD
total = world.allreduce(sum(range(world.rank, 1000, world.size)))
hosts = world.gather(socket.gethostname())
if world.rank == 0:
    print(total, "on", *sorted(hosts))
