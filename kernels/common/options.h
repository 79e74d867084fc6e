#ifndef TWITE_KERNELS_COMMON_OPTIONS_H_
#define TWITE_KERNELS_COMMON_OPTIONS_H_

#include "interpreter/model/builtin_options.h"
#include "interpreter/model/flat_vector.h"
#include "twite/operator.h"
#include "twite/schema/builtin_operator_generated.h"
#include "twite/schema/options_generated.h"

namespace twite {

// Returns the options of a builtin operator. Fields that the model omits have their default values.
template <typename Options>
const Options& GetBuiltinOptions(const Node& node) {
  return GetBuiltinOptions<Options>(node.source());
}

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_OPTIONS_H_
