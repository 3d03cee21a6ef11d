#include "support/plain_transformer.hpp"

#include <cmath>
#include <deque>
#include <functional>
#include <numbers>
#include <numeric>

namespace assay::testing {
namespace {

double dot(const double* a, const double* b, Word count) { return std::inner_product(a, a + count, b, 0.0); }

void add(double* sums, const double* terms, double factor, Word count) {
  for (Word i = 0; i < count; ++i) sums[i] += factor * terms[i];
}

void softmax(Numbers& scores) {
  const double top = *std::max_element(scores.begin(), scores.end());
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - top);
  for (double& score : scores) score /= total;
}

/// Each operation goes forward at once, and leaves behind how to go back.
class Tape {
 public:
  Tape(const TrainingSpec& spec, const Numbers& weights) : spec_(spec), weights_(weights), gradients_(weights.size()) {}

  Pass run() {
    Tensor* stream = &embed();
    for (unsigned layer = 0; layer < model_.layers; ++layer) {
      const auto at = [&](auto part) { return model_.at(part, layer); };
      Tensor& qkv = linear(norm(*stream, at(Vector::Gain1)), 3 * width_, at(Matrix::Qkv), at(Vector::QkvBias));
      stream = &sum(*stream, linear(attend(qkv), width_, at(Matrix::Projection), at(Vector::ProjectionBias)));
      Tensor& wide = linear(norm(*stream, at(Vector::Gain2)), 4 * width_, at(Matrix::Up), at(Vector::UpBias));
      stream = &sum(*stream, linear(gelu(wide), width_, at(Matrix::Down), at(Vector::DownBias)));
    }
    Tensor& last = norm(*stream, model_.at(Vector::Gain1, model_.layers));
    const double loss = cross_entropy(linear(last, model_.vocabulary, model_.token_embedding(), std::nullopt));
    for (auto back = way_back_.rbegin(); back != way_back_.rend(); ++back) (*back)();
    return {loss, gradients_};
  }

 private:
  struct Tensor {
    Word columns;
    Numbers values, gradients;
  };

  Tensor& make(Word columns) {
    return tensors_.emplace_back(Tensor{columns, Numbers(rows_ * columns), Numbers(rows_ * columns)});
  }

  Word token(Word row, unsigned ahead) const {
    return token_at(model_, spec_.seed, row / model_.context, static_cast<unsigned>(row % model_.context) + ahead);
  }

  Tensor& embed() {
    Tensor& out = make(width_);
    for (Word row = 0; row < rows_; ++row) {
      for (const Word at : {model_.token_embedding() + token(row, 0) * width_,
                            model_.position_embedding() + row % model_.context * width_}) {
        add(&out.values[row * width_], &weights_[at], 1, width_);
        way_back_.emplace_back([&, this, row, at] { add(&gradients_[at], &out.gradients[row * width_], 1, width_); });
      }
    }
    return out;
  }

  Tensor& linear(Tensor& in, Word outputs, Word matrix, std::optional<Word> bias) {
    Tensor& out = make(outputs);
    const Word inputs = in.columns;
    for (Word i = 0; i < out.values.size(); ++i) {
      out.values[i] = dot(&in.values[i / outputs * inputs], &weights_[matrix + i % outputs * inputs], inputs) +
                      (bias ? weights_[*bias + i % outputs] : 0);
    }
    way_back_.emplace_back([&, this, inputs, outputs, matrix, bias] {
      for (Word i = 0; i < out.values.size(); ++i) {
        const Word row = i / outputs * inputs, own = matrix + i % outputs * inputs;
        add(&in.gradients[row], &weights_[own], out.gradients[i], inputs);
        add(&gradients_[own], &in.values[row], out.gradients[i], inputs);
        if (bias) gradients_[*bias + i % outputs] += out.gradients[i];
      }
    });
    return out;
  }

  Tensor& norm(Tensor& in, Word gain) {
    Tensor& out = make(width_);
    const auto count = static_cast<double>(width_);
    for (Word first = 0; first < in.values.size(); first += width_) {
      Numbers normal(&in.values[first], &in.values[first] + width_);
      const double mean = std::accumulate(normal.begin(), normal.end(), 0.0) / count;
      for (double& x : normal) x -= mean;
      const double deviation = std::sqrt(dot(normal.data(), normal.data(), width_) / count + norm_epsilon);
      for (Word i = 0; i < width_; ++i) {
        normal[i] /= deviation;
        out.values[first + i] = normal[i] * weights_[gain + i] + weights_[gain + width_ + i];
      }
      way_back_.emplace_back([&, this, first, gain, normal, deviation, count] {
        Numbers pull(width_);
        for (Word i = 0; i < width_; ++i) {
          pull[i] = out.gradients[first + i] * weights_[gain + i];
          gradients_[gain + i] += out.gradients[first + i] * normal[i];
          gradients_[gain + width_ + i] += out.gradients[first + i];
        }
        const double total = std::accumulate(pull.begin(), pull.end(), 0.0);
        const double along = dot(pull.data(), normal.data(), width_);
        for (Word i = 0; i < width_; ++i)
          in.gradients[first + i] += (pull[i] - (total + along * normal[i]) / count) / deviation;
      });
    }
    return out;
  }

  Tensor& attend(Tensor& qkv) {
    Tensor& out = make(width_);
    out.values = plain_attention(model_, qkv.values).output;
    way_back_.emplace_back(
        [&, this] { qkv.gradients = plain_attention(model_, qkv.values, out.gradients).qkv_gradient; });
    return out;
  }

  Tensor& gelu(Tensor& in) {
    static const double scale = std::sqrt(2 / std::numbers::pi);
    static constexpr auto curve = [](double x) { return x / 2 * (1 + std::tanh(scale * (x + 0.044715 * x * x * x))); };
    Tensor& out = make(in.columns);
    std::transform(in.values.begin(), in.values.end(), out.values.begin(), curve);
    way_back_.emplace_back([&] {
      for (Word i = 0; i < in.values.size(); ++i)
        in.gradients[i] = out.gradients[i] * (curve(in.values[i] + 1e-5) - curve(in.values[i] - 1e-5)) / 2e-5;
    });
    return out;
  }

  Tensor& sum(Tensor& a, Tensor& b) {
    Tensor& out = make(width_);
    for (Tensor* in : {&a, &b}) {
      add(out.values.data(), in->values.data(), 1, out.values.size());
      way_back_.emplace_back([&out, in] { add(in->gradients.data(), out.gradients.data(), 1, out.values.size()); });
    }
    return out;
  }

  double cross_entropy(Tensor& logits) const {
    const double share = 1 / static_cast<double>(rows_);
    double loss = 0;
    for (Word row = 0; row < rows_; ++row) {
      const double* first = &logits.values[row * logits.columns];
      Numbers chances(first, first + logits.columns);
      softmax(chances);
      loss -= share * std::log(chances[token(row, 1)]);
      chances[token(row, 1)] -= 1;
      add(&logits.gradients[row * logits.columns], chances.data(), share, logits.columns);
    }
    return loss;
  }

  TrainingSpec spec_;
  Transformer model_ = spec_.model;
  Word rows_ = spec_.tokens(), width_ = model_.width;
  const Numbers& weights_;
  Numbers gradients_;
  std::deque<Tensor> tensors_;
  std::vector<std::function<void()>> way_back_;
};

}  // namespace

Attended plain_attention(const Transformer& model, const Numbers& qkv, const Numbers& output_gradient) {
  const double scale = 1 / std::sqrt(head_width);
  Attended result{Numbers(qkv.size() / 3), Numbers(qkv.size())};
  for (Word own = 0; own < result.output.size(); own += head_width) {
    const Word row = own / model.width, first_row = row - row % model.context;
    const auto at = [&](Word of_row, Word part) { return (3 * of_row + part) * model.width + own % model.width; };
    Numbers weights(row - first_row + 1);
    for (Word i = 0; i < weights.size(); ++i)
      weights[i] = scale * dot(&qkv[at(row, 0)], &qkv[at(first_row + i, 1)], head_width);
    softmax(weights);
    for (Word i = 0; i < weights.size(); ++i)
      add(&result.output[own], &qkv[at(first_row + i, 2)], weights[i], head_width);
    for (Word i = 0; !output_gradient.empty() && i < weights.size(); ++i) {
      const Word key = at(first_row + i, 1), value = at(first_row + i, 2);
      const double* pull = &output_gradient[own];
      const double score_gradient =
          scale * weights[i] * (dot(pull, &qkv[value], head_width) - dot(pull, &result.output[own], head_width));
      add(&result.qkv_gradient[at(row, 0)], &qkv[key], score_gradient, head_width);
      add(&result.qkv_gradient[key], &qkv[at(row, 0)], score_gradient, head_width);
      add(&result.qkv_gradient[value], pull, weights[i], head_width);
    }
  }
  return result;
}

Pass plain_pass(const TrainingSpec& spec, const Numbers& weights) { return Tape(spec, weights).run(); }

void PlainAdam::update(const Transformer& model, const Numbers& gradients) {
  const double rate = adam_step(model, steps++).rate;
  for (Word i = 0; i < weights.size(); ++i) {
    means[i] = 0.9 * means[i] + 0.1 * gradients[i];
    squares[i] = 0.95 * squares[i] + 0.05 * gradients[i] * gradients[i];
    const double mean = means[i] / (1 - std::pow(0.9, steps)), square = squares[i] / (1 - std::pow(0.95, steps));
    weights[i] -= rate * (mean / (std::sqrt(square) + 1e-8) + (i < model.vectors() ? 0.1 * weights[i] : 0));
  }
}

Numbers first_weights(const TrainingSpec& spec) {
  Numbers weights(spec.model.parameters());
  for (Word i = 0; i < weights.size(); ++i) weights[i] = first_weight(spec.model, spec.seed, i);
  return weights;
}

std::vector<NamedTensor> tensors_of(const Transformer& model) {
  std::vector<NamedTensor> all;
  const auto start = [&](const std::string& name, Word first) {
    if (first >= model.parameters()) return;
    if (!all.empty()) all.back().end = first;
    all.push_back({name, first, model.parameters()});
  };
  for (unsigned layer = 0; layer < model.layers; ++layer) {
    for (const Matrix matrix : {Matrix::Qkv, Matrix::Projection, Matrix::Up, Matrix::Down})
      start("matrix " + std::to_string(all.size()), model.at(matrix, layer));
  }
  start("token embedding", model.token_embedding());
  start("position embedding", model.position_embedding());
  for (unsigned layer = 0; layer <= model.layers; ++layer) {
    using enum Vector;
    for (const Vector vector : {Gain1, Shift1, QkvBias, ProjectionBias, Gain2, Shift2, UpBias, DownBias}) {
      start("vector " + std::to_string(static_cast<unsigned>(vector)) + " of layer " + std::to_string(layer),
            model.at(vector, layer));
    }
  }
  return all;
}

double relative_error(std::span<const double> found, std::span<const double> truth) {
  Numbers difference(found.begin(), found.end());
  add(difference.data(), truth.data(), -1, truth.size());
  return std::sqrt(dot(difference.data(), difference.data(), truth.size()) /
                   dot(truth.data(), truth.data(), truth.size()));
}

}  // namespace assay::testing
