/* cuDNN's recurrent layers, without projections. PyTorch asks where each weight lies in their one
 * buffer, and checks the answers against its own shapes. */
#include "library.h"

/* cudnnRNNMode_t and cudnnDataType_t */
enum { CELL_LSTM = 2, CELL_GRU = 3, TYPE_FLOAT = 0, TYPE_DOUBLE = 1 };

struct network {
    int gates, directions, inputs, hidden, layers, type;
};

struct tensor {
    int elements, type;
};

_Static_assert(sizeof(struct network) <= DESCRIPTOR_BYTES, "a descriptor holds a network");

int cudnnSetRNNDescriptor_v8(struct network *network, int algorithm, int cell, int bias,
                             int both_ways, int input_mode, int type, int precision, int math,
                             int inputs, int hidden, int projected, int layers)
{
    int gates = cell == CELL_LSTM ? 4 : cell == CELL_GRU ? 3 : 1;
    *network = (struct network){gates, both_ways ? 2 : 1, inputs, hidden, layers, type};
    return projected && projected != hidden ? LIBRARY_FAILED : 0;
}

static size_t in_bytes(const struct network *network, size_t elements)
{
    return elements * (network->type == TYPE_DOUBLE ? 8 : network->type == TYPE_FLOAT ? 4 : 2);
}

/* Each direction of a layer counts as a layer. It has a matrix and a bias for each gate's input,
 * and then the same for each gate's state. */
static int matrix_elements(const struct network *network, int layer, int index)
{
    int inputs =
        layer < network->directions ? network->inputs : network->hidden * network->directions;
    return network->hidden * (index < network->gates ? inputs : network->hidden);
}

static size_t matrix_offset(const struct network *network, int layer, int index)
{
    int each = 2 * network->gates;
    size_t elements = 0;
    for (int i = 0; i < layer * each + index; i++)
        elements += matrix_elements(network, i / each, i % each);
    return in_bytes(network, elements);
}

/* The biases follow all matrices. */
static size_t bias_offset(const struct network *network, int layer, int index)
{
    size_t earlier = (size_t)layer * 2 * network->gates + index;
    return matrix_offset(network, network->layers * network->directions, 0) +
           in_bytes(network, earlier * network->hidden);
}

int cudnnGetRNNWeightSpaceSize(void *handle, const struct network *network, size_t *bytes)
{
    *bytes = bias_offset(network, network->layers * network->directions, 0);
    return 0;
}

int cudnnGetRNNWeightParams(void *handle, const struct network *network, int layer, size_t bytes,
                            char *weights, int index, struct tensor *matrix, void **matrix_data,
                            struct tensor *bias, void **bias_data)
{
    if (matrix) {
        *matrix = (struct tensor){matrix_elements(network, layer, index), network->type};
        *matrix_data = weights + matrix_offset(network, layer, index);
    }
    if (bias) {
        *bias = (struct tensor){network->hidden, network->type};
        *bias_data = weights + bias_offset(network, layer, index);
    }
    return 0;
}

int cudnnGetTensorNdDescriptor(const struct tensor *tensor, int wanted, int *type, int *rank,
                               int *sizes, int *strides)
{
    *type = tensor->type;
    *rank = 3;
    for (int i = 0; i < wanted && i < *rank; i++) {
        sizes[i] = i == 1 ? tensor->elements : 1;
        strides[i] = i == 0 ? tensor->elements : 1;
    }
    return 0;
}

int cudnnGetRNNTempSpaceSizes(void *handle, const struct network *network, int mode, void *input,
                              size_t *work_bytes, size_t *reserve_bytes)
{
    *work_bytes = in_bytes(network, (size_t)network->gates * network->hidden);
    if (reserve_bytes)
        *reserve_bytes = *work_bytes * network->layers;
    return 0;
}

int cudnnDropoutGetStatesSize(void *handle, size_t *bytes)
{
    *bytes = 64 << 10;
    return 0;
}
