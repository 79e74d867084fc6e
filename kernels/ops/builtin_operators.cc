#include "kernels/ops/builtin_operators.h"

#include "kernels/ops/control/register.h"
#include "kernels/ops/detection/register.h"
#include "kernels/ops/elementwise/register.h"
#include "kernels/ops/indexing/register.h"
#include "kernels/ops/movement/register.h"
#include "kernels/ops/neural/register.h"
#include "kernels/ops/random/register.h"
#include "kernels/ops/recurrent/register.h"
#include "kernels/ops/reduction/register.h"
#include "kernels/ops/signal/register.h"
#include "kernels/ops/text/register.h"
#include "kernels/ops/transformer/register.h"

namespace twite {
namespace {

void RegisterFamilies(Registry& registry) {
  RegisterControlOperators(registry);
  RegisterDetectionOperators(registry);
  RegisterElementwiseOperators(registry);
  RegisterIndexingOperators(registry);
  RegisterMovementOperators(registry);
  RegisterNeuralOperators(registry);
  RegisterRandomOperators(registry);
  RegisterRecurrentOperators(registry);
  RegisterReductionOperators(registry);
  RegisterSignalOperators(registry);
  RegisterTextOperators(registry);
  RegisterTransformerOperators(registry);
}

}  // namespace

void RegisterBuiltinOperators(Registry& registry) { registry.AddOwnBuiltins(RegisterFamilies); }

}  // namespace twite
