/* A process's place in a job that mpirun, torchrun or srun started. For both programs. */
#pragma once

struct rank {
    int number, count; /* count is 0 outside a job of several processes */
};

struct rank rank_from_environment(void);
