// Every converter orders the steps of a normalization in its own way. So this matches no patterns.
// It works out what each tensor is in terms of the rows of another, until a normalization results.
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

#include "kernels/elementwise/elementwise.h"
#include "kernels/fused/layer_norm.h"
#include "kernels/fused/mean_square.h"
#include "passes/editor.h"
#include "passes/passes.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

// Equal, but for the rounding of a constant such as 1/3.
bool IsNear(double a, double b) { return std::abs(a - b) <= 2e-7 * std::abs(b); }

// A value in terms of a tensor x, the means of its rows and their variances.
struct Term {
  enum class Kind : uint8_t {
    // (of_x * x + of_mean * mean + of_one) / sqrt(variance) * scales + offsets, where each of the
    // last three may be absent.
    kLinear,
    kVariance,
    kDeviation,    // Its square root.
    kSquaredMean,  // Times of_one.
  };

  bool is_linear() const { return kind == Kind::kLinear; }
  bool is_factor() const { return is_linear() && of_x == 0 && of_mean == 0 && offsets == nullptr; }
  bool is_number() const { return is_factor() && !variance.has_value() && scales == nullptr; }
  bool is_zero() const { return is_number() && of_one == 0; }
  bool is_by_row() const { return of_x == 0 && scales == nullptr && offsets == nullptr; }
  // Whether it is just this much of x and of the mean.
  bool Is(double x_part, double mean_part) const {
    return is_linear() && !variance.has_value() && scales == nullptr && offsets == nullptr &&
           of_one == 0 && of_x == x_part && IsNear(of_mean, mean_part);
  }
  bool is_normalization() const {
    return is_linear() && variance.has_value() && of_one == 0 &&
           std::isnormal(static_cast<float>(of_x)) && (of_mean == 0 || IsNear(of_mean, -of_x));
  }

  Tensor* x = nullptr;
  Kind kind = Kind::kLinear;
  double of_x = 0;
  double of_mean = 0;
  double of_one = 0;
  std::optional<LayerNorm::Variance> variance;
  Tensor* scales = nullptr;
  Tensor* offsets = nullptr;
};

using MaybeTerm = std::optional<Term>;

MaybeTerm Squared(const Term& term) {
  if (term.is_zero()) return term;
  if (!term.Is(0, 1)) return std::nullopt;
  return Term{.x = term.x, .kind = Term::Kind::kSquaredMean, .of_one = 1};
}

MaybeTerm Product(Term a, Term b) {
  if (a.Is(0, 1) && b.Is(0, 1)) return Squared(a);
  if (!b.is_factor() || a.is_number()) std::swap(a, b);
  if (a.kind == Term::Kind::kSquaredMean && b.is_number()) {
    a.of_one *= b.of_one;
    return a;
  }
  if (a.kind == Term::Kind::kVariance && b.is_number() && b.of_one > 0) {
    a.variance = {a.variance->is_centered, static_cast<float>(a.variance->weight * b.of_one),
                  static_cast<float>(a.variance->epsilon * b.of_one)};
    return a;
  }
  if (!a.is_linear() || !b.is_factor() || b.is_zero() || a.offsets != nullptr ||
      (a.variance.has_value() && b.variance.has_value()) ||
      (a.scales != nullptr && b.scales != nullptr)) {
    return std::nullopt;
  }
  a.of_x *= b.of_one;
  a.of_mean *= b.of_one;
  a.of_one *= b.of_one;
  if (b.variance.has_value()) a.variance = b.variance;
  if (b.scales != nullptr) a.scales = b.scales;
  return a;
}

MaybeTerm Sum(Term a, Term b) {
  const auto is_offset = [](const Term& term) {
    return term.is_factor() && !term.variance.has_value();
  };
  if (is_offset(a)) std::swap(a, b);
  if (b.is_zero()) return a;
  if (a.kind == Term::Kind::kVariance && b.is_number()) {
    a.variance->epsilon += static_cast<float>(b.of_one);
    return a;
  }
  // The mean of the squares less the square of the mean.
  if (a.kind == Term::Kind::kVariance && b.kind == Term::Kind::kSquaredMean &&
      !a.variance->is_centered &&
      IsNear(-b.of_one,
             static_cast<double>(a.variance->weight) * static_cast<double>(a.x->dim(-1)))) {
    a.variance->is_centered = true;
    return a;
  }
  if (!a.is_linear() || !b.is_linear() || (a.offsets != nullptr && b.offsets != nullptr)) {
    return std::nullopt;
  }
  if (is_offset(b)) {
    if (b.scales == nullptr || b.of_one != 1 || a.offsets != nullptr) return std::nullopt;
    a.offsets = b.scales;
    return a;
  }
  if (a.variance != b.variance || a.scales != b.scales) return std::nullopt;
  // Scales that are computed at run time may be infinite, and a * s + b * s is then not (a + b) *
  // s.
  if (a.scales != nullptr && !a.scales->is_constant()) return std::nullopt;
  a.of_x += b.of_x;
  a.of_mean += b.of_mean;
  a.of_one += b.of_one;
  if (b.offsets != nullptr) a.offsets = b.offsets;
  return a;
}

MaybeTerm Negated(const Term& term) {
  return term.is_zero() ? term : Product(term, {.x = term.x, .of_one = -1});
}

MaybeTerm Reciprocal(const Term& term) {
  if (term.kind == Term::Kind::kDeviation) {
    return Term{.x = term.x, .of_one = 1, .variance = term.variance};
  }
  if (!term.is_number() || term.is_zero()) return std::nullopt;
  return Term{.x = term.x, .of_one = 1 / term.of_one};
}

MaybeTerm Root(Term term) {
  if (term.kind != Term::Kind::kVariance) return std::nullopt;
  term.kind = Term::Kind::kDeviation;
  return term;
}

// Nothing where the result has no such form. An operator of one input ignores `b`.
MaybeTerm Apply(schema::BuiltinOperator code, const Term& a, const Term& b) {
  MaybeTerm step;
  switch (code) {
    case BuiltinOperator_ADD:
      return Sum(a, b);
    case BuiltinOperator_SUB:
      step = Negated(b);
      return step.has_value() ? Sum(a, *step) : step;
    case BuiltinOperator_MUL:
      return Product(a, b);
    case BuiltinOperator_DIV:
      step = Reciprocal(b);
      return step.has_value() ? Product(a, *step) : step;
    case BuiltinOperator_NEG:
      return Negated(a);
    case BuiltinOperator_SQUARE:
      return Squared(a);
    case BuiltinOperator_RELU:
      return a;
    case BuiltinOperator_SQRT:
      return Root(a);
    default:
      step = Root(a);
      return step.has_value() ? Reciprocal(*step) : step;
  }
}

class LayerNormFinder {
 public:
  explicit LayerNormFinder(Editor& editor) : editor_(editor) {}

  absl::Status Visit(Node& node) {
    const MaybeTerm term = Evaluate(node);
    if (!term.has_value() || !Editor::CanDelay(node) || !Fits(*term, node.output())) {
      return absl::OkStatus();
    }
    terms_[&node.output()] = *term;
    if (!term->is_normalization() || node.code() == BuiltinOperator_RESHAPE)
      return absl::OkStatus();
    // If a later node adds to this one, it becomes a normalization in its turn, and this one dies.
    std::unique_ptr<Node> fused =
        editor_.NewNode(kLayerNorm, node, {term->x, term->scales, term->offsets}, node.output());
    fused->op<LayerNorm>().formula = {*term->variance, term->of_mean != 0,
                                      static_cast<float>(term->of_x)};
    return editor_.Replace(node, std::move(fused));
  }

 private:
  // Shorter rows are faster as separate nodes, which fill their vectors.
  static constexpr int64_t kShortestRow = 8;

  static bool Fits(const Term& term, const Tensor& tensor) {
    const int64_t length = term.x->dim(-1);
    return term.is_by_row() ? tensor.size() * length == term.x->size()
                            : tensor.size() == term.x->size() && tensor.dim(-1) == length;
  }

  static bool FoldsRows(const Tensor& input, const std::optional<ReductionSizes>& sizes) {
    return input.type() == DataType::kFloat32 && input.size() > 0 && sizes.has_value() &&
           sizes->reduced >= kShortestRow && sizes->inner == 1 && sizes->reduced == input.dim(-1);
  }

  MaybeTerm Known(const Tensor& tensor) const {
    const auto found = terms_.find(&tensor);
    return found == terms_.end() ? MaybeTerm() : found->second;
  }

  MaybeTerm Evaluate(const Node& node) const {
    if (node.code() == kMeanSquare) return EvaluateSquares(node);
    switch (node.code()) {
      case BuiltinOperator_MEAN:
      case BuiltinOperator_SUM: {
        Tensor& x = *node.inputs[0];
        if (!FoldsRows(x, ReductionSizes::Of(node))) return std::nullopt;
        // Keras corrects the variance by the mean of the centered rows, which is only rounding.
        if (const MaybeTerm known = Known(x); known.has_value() && known->Is(1, -1))
          return Term{.x = known->x};
        const int64_t count = node.code() == BuiltinOperator_SUM ? x.dim(-1) : 1;
        return Term{.x = &x, .of_mean = static_cast<double>(count)};
      }
      case BuiltinOperator_RESHAPE:
        return Known(node.input(0));
      case BuiltinOperator_ADD:
      case BuiltinOperator_SUB:
      case BuiltinOperator_MUL:
      case BuiltinOperator_DIV:
      case BuiltinOperator_NEG:
      case BuiltinOperator_RELU:
      case BuiltinOperator_SQUARE:
      case BuiltinOperator_SQRT:
      case BuiltinOperator_RSQRT:
        return EvaluateArithmetic(node);
      default:
        return std::nullopt;
    }
  }

  MaybeTerm EvaluateSquares(const Node& node) const {
    const auto& squares = node.op<MeanSquare>();
    Tensor* x = node.inputs[0];
    if (!FoldsRows(*x, squares.sizes)) return std::nullopt;
    const MaybeTerm last = Known(*node.inputs.back());
    const bool has_center = node.num_inputs() == 2;
    const bool is_centered =
        last.has_value() && (has_center ? last->x == x && last->Is(0, 1) : last->Is(1, -1));
    if (has_center && !is_centered) return std::nullopt;
    return Term{.x = is_centered ? last->x : x,
                .kind = Term::Kind::kVariance,
                .variance = {{is_centered, 1 / static_cast<float>(squares.divisor)}}};
  }

  MaybeTerm EvaluateArithmetic(const Node& node) const {
    const Clamp& clamp = node.op<Elementwise>().clamp();
    // The operands may be known in terms of different tensors.
    for (const Tensor* input : node.inputs) {
      const MaybeTerm known = Known(*input);
      if (!known.has_value()) continue;
      const MaybeTerm a = Operand(node, *node.inputs.front(), *known->x);
      const MaybeTerm b = Operand(node, *node.inputs.back(), *known->x);
      if (!a.has_value() || !b.has_value()) continue;
      const MaybeTerm result = Apply(node.code(), *a, *b);
      if (!result.has_value()) continue;
      // Frameworks guard a variance against rounding below zero, which a sum of squares cannot do.
      const bool is_within = result->kind == Term::Kind::kVariance &&
                             result->variance->epsilon >= clamp.min && std::isinf(clamp.max);
      if (clamp.is_open() || is_within) return result;
    }
    return std::nullopt;
  }

  MaybeTerm Operand(const Node& node, Tensor& tensor, Tensor& x) const {
    if (&tensor == &x) return Term{.x = &x, .of_x = 1};
    const int64_t length = tensor.rank() == 0 ? 1 : tensor.dim(-1);
    if (MaybeTerm known = Known(tensor); known.has_value() && known->x == &x) {
      // One value for each row must not be broadcast down the columns.
      const bool is_aligned = length == 1 || tensor.size() == node.output().size();
      return is_aligned ? known : std::nullopt;
    }
    if (tensor.type() != DataType::kFloat32) return std::nullopt;
    if (const std::optional<float> number = editor_.ScalarOf(tensor)) {
      return std::isnormal(*number) || *number == 0 ? MaybeTerm({.x = &x, .of_one = *number})
                                                    : std::nullopt;
    }
    if (length != x.dim(-1) || tensor.size() != length) return std::nullopt;
    return Term{.x = &x, .of_one = 1, .scales = &tensor};
  }

  Editor& editor_;
  std::unordered_map<const Tensor*, Term> terms_;
};

}  // namespace

absl::Status RecognizeLayerNorms(Editor& editor) {
  LayerNormFinder finder(editor);
  return editor.ForEachNode([&](Node& node) { return finder.Visit(node); });
}

}  // namespace twite
