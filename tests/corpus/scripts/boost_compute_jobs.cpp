/* Takes square roots job by job; with --leak each job's callback owns the job, for ever. */
#define CL_TARGET_OPENCL_VERSION 200
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional/math.hpp>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace compute = boost::compute;

struct Job {
    compute::vector<float> values;
    std::function<float()> result;

    Job(const std::vector<float> &input, compute::command_queue &queue)
        : values(input.begin(), input.end(), queue) /* allocates */
    {
    }
};

int main(int argc, char **argv)
{
    bool leak = argc > 1 && std::string(argv[1]) == "--leak";
    compute::command_queue queue = compute::system::default_queue();
    float total = 0;
    for (int number = 1; number <= 24; number++) {
        auto job = std::make_shared<Job>(std::vector<float>(1 << 16, float(number)), queue);
        if (leak)
            job->result = [job] { return float(job->values.back()); }; /* the mistake */
        else
            job->result = [&values = job->values] { return float(values.back()); };
        compute::transform(job->values.begin(), job->values.end(), job->values.begin(),
                           compute::sqrt<float>(), queue);
        queue.finish();
        total += job->result();
    }
    std::cout << "sum of roots " << total << '\n';
}
