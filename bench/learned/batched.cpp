#include "batched.hpp"

#include <Eigen/Core>

namespace mppi::bench {
namespace {

/// A row is a sample, and `Order` is how the matrices lie in memory.
template <int Order>
class Batched {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Order>;

 public:
  Batched(Arrays& network, int samples, int horizon, float dt, int batch)
      : samples_(samples), horizon_(horizon), dt_(dt), batch_(batch), inputs_(batch, 6) {
    for (int layer = 0; layer < 3; ++layer) {
      const NamedArray weights = network.take("dynamics_W" + std::to_string(layer + 1));
      const NamedArray biases = network.take("dynamics_b" + std::to_string(layer + 1));
      const auto outputs = static_cast<int>(weights.shape[0]);
      weights_[layer] =
          Eigen::MatrixXf::Map(weights.values.data(), static_cast<int>(weights.shape[1]), outputs);
      biases_[layer] = Eigen::RowVectorXf::Map(biases.values.data(), outputs);
    }
  }

  void operator()(const std::array<float, 7>& start, const float* controls, float* costs) {
    const Eigen::Map<const Eigen::MatrixXf> all(controls, samples_, Eigen::Index{2} * horizon_);
    for (int first = 0; first < samples_; first += batch_) {
      x_.setConstant(batch_, start[0]);
      y_.setConstant(batch_, start[1]);
      yaw_.setConstant(batch_, start[2]);
      for (int i = 0; i < 4; ++i) inputs_.col(i).setConstant(start[3 + i]);
      copy_speeds();
      Eigen::Map<Eigen::ArrayXf> total(costs + first, batch_);
      total.setZero();
      for (Eigen::Index step = 0; step < horizon_; ++step) {
        inputs_.rightCols(2) = all.block(first, 2 * step, batch_, 2);
        advance();
        const auto offset = (((x_.abs() - 8.0F).max(0.0F).square() + y_.square()).sqrt() - 7.0F) * (1 / 1.5F);
        total += 20.0F * offset.square() + (vx_ - 6.0F).square() + vy_.square();
      }
    }
  }

 private:
  void advance() {
    const Matrix* below = &inputs_;
    for (int layer = 0; layer < 2; below = &hidden_[layer++]) {
      hidden_[layer].noalias() = *below * weights_[layer];
      if constexpr (Order == Eigen::RowMajor) {  // as one expression, Eigen would not vectorise these two
        hidden_[layer].rowwise() += biases_[layer];
        hidden_[layer] = hidden_[layer].array().tanh();
      } else {
        for (int unit = 0; unit < hidden_[layer].cols(); ++unit)
          hidden_[layer].col(unit) = (hidden_[layer].col(unit).array() + biases_[layer][unit]).tanh();
      }
    }
    rates_.noalias() = *below * weights_[2];

    sin_ = yaw_.sin();
    cos_ = yaw_.cos();
    x_ += (vx_ * cos_ - vy_ * sin_) * dt_;
    y_ += (vx_ * sin_ + vy_ * cos_) * dt_;
    yaw_ -= inputs_.col(3).array() * dt_;
    for (int i = 0; i < 4; ++i) inputs_.col(i).array() += (rates_.col(i).array() + biases_[2][i]) * dt_;
    copy_speeds();
  }

  /// Expressions on these are vectorised in either order.
  void copy_speeds() {
    vx_ = inputs_.col(1);
    vy_ = inputs_.col(2);
  }

  int samples_;
  int horizon_;
  float dt_;
  int batch_;
  Matrix weights_[3];
  Eigen::RowVectorXf biases_[3];
  Matrix inputs_;
  Matrix hidden_[2];
  Matrix rates_;
  Eigen::ArrayXf x_, y_, yaw_, vx_, vy_, sin_, cos_;
};

}  // namespace

Rollouts batched_rollouts(Arrays network, int samples, int horizon, float dt) {
  return Batched<Eigen::RowMajor>(network, samples, horizon, dt, samples);
}

Rollouts blocked_rollouts(Arrays network, int samples, int horizon, float dt) {
  return Batched<Eigen::ColMajor>(network, samples, horizon, dt, 512);
}

}  // namespace mppi::bench
