#include "tests/support/check.h"
#include "tests/unit/core/nn/every_layer.h"

#include <string.h>

static smrf_nn_t *randomise(smrf_nn_t *net)
{
    smrf_random_t random = {1};
    CHECK(net);
    for (const smrf_nn_node_t *node = net->nodes; node < net->nodes + net->count; node++) {
        for (int c = 0; node->fan_in && c < node->channels; c++) {
            int sum = 0;
            for (int i = 0; i < node->fan_in; i++)
                sum += *smrf_nn_weight(node, i, c) = (int8_t)(smrf_random_below(&random, 127) - 63);
            node->scales[c] = (0.5f + smrf_random_unit(&random)) / 30 / sqrtf((float)node->fan_in);
            node->biases[c] = 50 - 50 * (float)sum * node->scales[c];
        }
    }
    return net;
}

static void check_layer(const smrf_nn_pass_t *pass, int layer)
{
    const smrf_nn_tensor_t *tensor = &pass->tensors[layer];
    for (int y = 0; y < tensor->height; y++) {
        for (int i = 0; i < tensor->width * tensor->channels; i++) {
            const int x = i / tensor->channels, c = i % tensor->channels;
            const ptrdiff_t at = smrf_nn_at(tensor, x, y) + c;
            const double got = tensor->bytes ? (double)tensor->bytes[at] : tensor->floats[at];
            const double due = defined_value(pass, layer, x, y, c);
            CHECK_THAT(fabs(got - due) < (tensor->bytes ? 0.501 : 0.001),
                       "layer %d at (%d, %d, %d) is %g, not %g", layer, x, y, c, got, due);
        }
    }
}

TEST(each_layer_is_its_definition_rounded)
{
    static const int sizes[][2] = {{1, 1}, {19, 6}, {8, 9}};
    smrf_nn_t *net = randomise(every_layer_net());
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    smrf_random_t random = {2};
    for (int tier = check_tiers(tiers) - 1; tier >= 0; tier--) {
        smrf_context_t *context = smrf_context_create(1 + tier % 2, tiers[tier]);
        for (int s = 0; s < SMRF_COUNT(sizes); s++) {
            smrf_nn_pass_t pass;
            CHECK(smrf_nn_prepare(&pass, &context->scratch, net, sizes[s][0], sizes[s][1]));
            for (int again = 0; again < 2; again++) {
                fill_randomly(&pass.tensors[IMAGE], &random);
                fill_randomly(&pass.tensors[SIDE], &random);
                smrf_nn_run(&pass, context);
            }
            for (int layer = 0; layer < LAYERS; layer++)
                check_layer(&pass, layer);
        }
        smrf_context_destroy(context);
    }
    smrf_nn_destroy(net);
}

/* Returns a checksum of the layer. */
static uint32_t check_nearly(const smrf_nn_pass_t *pass, int layer)
{
    const smrf_nn_tensor_t *tensor = &pass->tensors[layer];
    const int across = tensor->width * tensor->channels;
    double squares = 0;
    uint32_t checksum = 0;
    for (int y = 0; y < tensor->height; y++) {
        for (int i = 0; i < across; i++) {
            const int x = i / tensor->channels, c = i % tensor->channels;
            const uint8_t got = tensor->bytes[smrf_nn_at(tensor, x, y) + c];
            const double off = got - defined_value(pass, layer, x, y, c);
            CHECK_THAT(fabs(off) < 12, "layer %d at (%d, %d, %d) is off by %g", layer, x, y, c,
                       off);
            squares += off * off;
            checksum = 31 * checksum + got;
        }
    }
    const double noise = sqrt(squares / across / tensor->height);
    CHECK_THAT(noise < 2.5, "layer %d has a noise of %g", layer, noise);
    return checksum;
}

TEST(winograd_adds_only_noise_and_the_same_on_every_tier)
{
    static const smrf_nn_layer_t layers[] = {
        SMRF_NN_INPUT_OF(32, 1), SMRF_NN_CONV3(0, 48, 1),
        SMRF_NN_CONV3(1, 80, 1), SMRF_NN_CONV3(2, 48, 1, .with = 1),
        SMRF_NN_CONV3(3, 16, 1), SMRF_NN_CONV3(3, 32, 2),
    };
    static const int sizes[][2] = {{1, 1}, {19, 5}, {6, 8}};
    smrf_nn_t *net = randomise(smrf_nn_create(layers, SMRF_COUNT(layers), NULL));
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    uint32_t checksums[CHECK_MAX_TIERS] = {0};
    for (int tier = 0, count = check_tiers(tiers); tier < count; tier++) {
        smrf_context_t *context = smrf_context_create(1 + tier % 2, tiers[tier]);
        smrf_nn_transform_weights(net, tiers[(tier + 1) % count]);
        smrf_random_t random = {3};
        for (int s = 0; s < SMRF_COUNT(sizes); s++) {
            smrf_nn_pass_t pass;
            smrf_arena_reset(&context->scratch);
            CHECK(smrf_nn_prepare(&pass, &context->scratch, net, sizes[s][0], sizes[s][1]));
            pass.winograd = true;
            CHECK(context->scratch.used <= smrf_nn_bytes(net, sizes[s][0], sizes[s][1]));
            fill_randomly(&pass.tensors[0], &random);
            smrf_nn_run(&pass, context);
            for (int layer = 1; layer < 5; layer++)
                checksums[tier] += check_nearly(&pass, layer);
            check_layer(&pass, 5);
        }
        CHECK_EQUAL(checksums[tier], checksums[0]);
        smrf_context_destroy(context);
    }
    smrf_nn_destroy(net);
}

/* Weights of one sign on inputs at the top of their range are what a run of 16 bits could not hold.
 */
TEST(winograd_holds_the_largest_weights_and_inputs)
{
    static const smrf_nn_layer_t layers[] = {SMRF_NN_INPUT_OF(64, 1), SMRF_NN_CONV3(0, 16, 1)};
    smrf_nn_t *net = smrf_nn_create(layers, SMRF_COUNT(layers), NULL);
    CHECK(net);
    const smrf_nn_node_t *node = &net->nodes[1];
    for (int c = 0; c < node->channels; c++) {
        const int weight = c % 2 ? SMRF_NN_MAX_WEIGHT : -SMRF_NN_MAX_WEIGHT;
        for (int i = 0; i < node->fan_in; i++)
            *smrf_nn_weight(node, i, c) = (int8_t)weight;
        node->scales[c] = 0.9f / (float)(weight * node->fan_in);
    }
    smrf_nn_transform_weights(net, SMRF_ISA_BEST);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int tier = 0, count = check_tiers(tiers); tier < count; tier++) {
        smrf_context_t *context = smrf_context_create(1, tiers[tier]);
        smrf_nn_pass_t pass;
        CHECK(smrf_nn_prepare(&pass, &context->scratch, net, 8, 8));
        pass.winograd = true;
        const smrf_nn_tensor_t *input = pass.tensors;
        for (int y = 0; y < input->height; y++)
            for (int x = 0; x < input->width; x++)
                memset(input->bytes + smrf_nn_at(input, x, y), x < 6 && y < 6 ? SMRF_NN_TOP : 0,
                       (size_t)input->channels);
        smrf_nn_run(&pass, context);
        check_nearly(&pass, 1);
        smrf_context_destroy(context);
    }
    smrf_nn_destroy(net);
}

TEST(a_copy_has_the_first_layers_and_their_cost)
{
    smrf_nn_t *net = randomise(every_layer_net()), *copy = smrf_nn_copy(net, DOWN + 1);
    CHECK(copy && copy->count == DOWN + 1);
    CHECK(memcmp(copy->nodes[DOWN].weights, net->nodes[DOWN].weights, (size_t)9 * 16 * 32) == 0);
    CHECK_EQUAL(copy->nodes[DOWN].biases[31], net->nodes[DOWN].biases[31]);
    CHECK_EQUAL(smrf_nn_multiplies(copy, 9, 4), 9 * 4 * 72 * 16 + 5 * 2 * 144 * 32);
    smrf_nn_destroy(copy);
    smrf_nn_destroy(net);
}

TEST(a_graph_that_cannot_run_is_refused)
{
    static const smrf_nn_layer_t wrong[] = {
        SMRF_NN_CONV1(3, 16),
        SMRF_NN_CONV1(-1, 16),
        SMRF_NN_CONV1(2, 16),
        SMRF_NN_CONV1(1, 24),
        SMRF_NN_CONV1(1, 4096),
        SMRF_NN_CONV3(1, 16, 17),
        SMRF_NN_CONV1(0, 16, .with = 1),
        SMRF_NN_CONV1(1, 16, .with = 1, .activation = SMRF_NN_LINEAR),
        SMRF_NN_INPUT_OF(8, 3),
        SMRF_NN_INPUT_OF(8, 512),
        {SMRF_NN_ADD, .from = 0, .with = 1},
        {SMRF_NN_CONCAT, .from = 1, .with = 0},
        {SMRF_NN_UPSAMPLE, .from = 0},
        {SMRF_NN_UPSAMPLE, .from = 1, .activation = SMRF_NN_LOGITS},
        {SMRF_NN_GLOBAL_POOL + 1, .from = 1},
    };
    smrf_nn_layer_t layers[] = {
        SMRF_NN_INPUT_OF(16, 1),
        SMRF_NN_DOWN(0, 16),
        SMRF_NN_CONV1(1, 16, .activation = SMRF_NN_LINEAR),
        SMRF_NN_CONV1(1, 16, .with = 1),
    };
    const char *fault;
    smrf_nn_t *right = smrf_nn_create(layers, 4, &fault);
    CHECK(right && !fault);
    smrf_nn_destroy(right);
    for (int i = 0; i < SMRF_COUNT(wrong); i++) {
        layers[3] = wrong[i];
        CHECK_THAT(!smrf_nn_create(layers, 4, &fault) && fault, "layer %d was accepted", i);
    }
}
