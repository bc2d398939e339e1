/* Relaxes a vector towards a target; with --leak it keeps all iterates, and needs only the last. */
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <deque>
#include <iostream>
#include <string>
#include <viennacl/linalg/norm_2.hpp>
#include <viennacl/vector.hpp>

using Vector = viennacl::vector<float>;

int main(int argc, char **argv)
{
    bool leak = argc > 1 && std::string(argv[1]) == "--leak";
    const std::size_t size = 1 << 16;
    Vector target = viennacl::scalar_vector<float>(size, 2);
    Vector guess = viennacl::scalar_vector<float>(size, 0);

    std::deque<Vector> iterates;
    float change = 1;
    int steps = 0;
    for (; change > 0.01f && steps < 100; steps++) {
        iterates.push_back(guess);        /* allocates */
        if (!leak && iterates.size() > 1) /* the mistake */
            iterates.pop_front();
        guess = 0.75f * guess + 0.25f * target;
        change = viennacl::linalg::norm_2(guess - iterates.back());
    }
    std::cout << steps << " steps to reach " << float(guess[0]) << '\n';
}
