// The baselines: each sampled method as a plain loop over samples, in floats, with the standard library's
// random numbers. They call the same models and objectives as the library does.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "inference/sampled/diffusions.hpp"
#include "inference/sampled/objectives.hpp"

namespace mppi::inference::textbook {

using Floats = std::vector<float>;

struct Random {
  float normal() { return normals(engine); }
  float uniform() { return uniforms(engine); }

  std::mt19937 engine;
  std::normal_distribution<float> normals;
  std::uniform_real_distribution<float> uniforms;
};

/// Turns costs into weights that sum to 1.
inline void softmin(Floats& costs, float temperature) {
  const float least = *std::ranges::min_element(costs);
  float sum = 0;
  for (float& cost : costs) sum += cost = std::exp((least - cost) / temperature);
  for (float& weight : costs) weight /= sum;
}

/// `roll(first_control)` gives the cost of one rollout.
template <class Roll>
float optimal_control(int samples, float temperature, const Roll& roll) {
  Floats costs(samples);
  Floats first_controls(samples);
  for (int k = 0; k < samples; ++k) costs[k] = roll(first_controls[k]);
  softmin(costs, temperature);
  return std::inner_product(costs.begin(), costs.end(), first_controls.begin(), 0.0F);
}

template <class Model, class Cost>
float path_integral(const Model& model, const Cost& cost, const Diffusion& diffusion,
                    const StateOf<Model>& start, int samples, Random& random) {
  const auto dt = static_cast<float>(diffusion.dt);
  const auto temperature = static_cast<float>(*diffusion.temperature);
  const float sigma = std::sqrt(temperature / static_cast<float>(diffusion.control_cost[0][0]) / dt);
  return optimal_control(samples, temperature, [&](float& first_control) {
    detail::Rollout<const Model, Cost, float> rollout(model, cost, start.data(), dt);
    for (int step = 0; step < diffusion.horizon; ++step) {
      const float u = sigma * random.normal();
      if (step == 0) first_control = u;
      rollout.step(step, &u, 1);
    }
    return rollout.finish();
  });
}

/// The double slit from x = 0, with 20 steps of 0.1 s and a temperature of 0.1.
inline float guided_double_slit(int samples, Random& random) {
  return optimal_control(samples, 0.1F, [&](float& first_control) {
    float guides[2] = {-4, 6};
    float log_ratios[2] = {};
    const int picked = random.uniform() < 0.5F ? 0 : 1;
    float x = 0;
    float cost = 0;
    for (int step = 0; step < 20; ++step) {
      if (step == 10) guides[0] = guides[1] = -x;
      const float u = guides[picked] + std::sqrt(10.0F) * random.normal();
      if (step == 0) first_control = u;
      for (int g = 0; g < 2; ++g) log_ratios[g] += 0.1F * guides[g] * (u - 0.5F * guides[g]);
      x += 0.1F * u;
      if (step == 9 && std::abs(x + 5) > 1 && std::abs(x - 7) > 1) cost = kInfinity;
    }
    const auto [less, more] = std::minmax(log_ratios[0], log_ratios[1]);
    return cost + 0.5F * x * x + 0.1F * (more + std::log1p(std::exp(less - more)));
  });
}

/// PI2 on the via-point task. It uses the rank of the projection, so it forms no matrix.
template <int Dofs>
Table pi2(Dmp dmp, const Pi2Options& options, Random& random) {
  const objectives::ViaPoint<Dofs> cost;
  const sampled::DmpBasis basis = sampled::checked_basis(dmp);
  const sampled::Spring<float> spring(dmp);
  const std::size_t kernels = dmp.weights[0].size();
  const int steps = dmp.steps;
  const auto dot = [&](const auto& a, const auto& b) {
    return static_cast<float>(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
  };
  for (int update = 0; update < options.updates; ++update) {
    std::vector<Floats> to_go(steps + 1, Floats(options.rollouts));
    std::vector<Floats> projected(std::size_t{Dofs} * steps, Floats(options.rollouts));
    Table noise(Dofs, std::vector<double>(kernels));
    for (int k = 0; k < options.rollouts; ++k) {
      for (auto& row : noise) std::ranges::generate(row, [&] { return options.sigma * random.normal(); });
      Motion<float, Dofs> now{Vec<float, Dofs>::Zero(), Vec<float, Dofs>::Zero(), Vec<float, Dofs>::Zero()};
      for (int i = 0; i < steps; ++i) {
        const std::vector<double>& g = basis.forces[i];
        const float norm = dot(g, g);
        to_go[i][k] = cost.running(now, i);
        for (int d = 0; d < Dofs; ++d) {
          const float force = dot(g, dmp.weights[d]);
          const float extra = dot(g, noise[d]);
          const float along = projected[i * Dofs + d][k] = extra / norm;
          to_go[i][k] += static_cast<float>(options.control_cost) * along * (force + 0.5F * extra);
          spring.advance(now.position[d], now.velocity[d], 1.0F, force + extra);
        }
      }
      to_go[steps][k] = cost.terminal(now.position, now.velocity);
      for (int i = steps - 1; i >= 0; --i) to_go[i][k] += to_go[i + 1][k];
    }
    Table moves(Dofs, std::vector<double>(kernels));
    std::vector<double> totals(kernels);
    for (int i = 0; i < steps; ++i) {
      const auto [least, most] = std::ranges::minmax_element(to_go[i]);
      softmin(to_go[i], std::max((*most - *least) / 10, 1e-20F));
      for (int d = 0; d < Dofs; ++d) {
        const float along = dot(to_go[i], projected[i * Dofs + d]);
        for (std::size_t b = 0; b < kernels; ++b) {
          moves[d][b] += (steps - i) * basis.kernels[i][b] * basis.forces[i][b] * along;
        }
      }
      for (std::size_t b = 0; b < kernels; ++b) totals[b] += (steps - i) * basis.kernels[i][b];
    }
    for (int d = 0; d < Dofs; ++d) {
      for (std::size_t b = 0; b < kernels; ++b) dmp.weights[d][b] += moves[d][b] / totals[b];
    }
  }
  return dmp.weights;
}

/// `draw(sample)` fills a sample and gives its cost. `refit(elite)` takes the cheapest tenth.
template <class Draw, class Refit>
void cross_entropy(int size, int samples, int iterations, const Draw& draw, const Refit& refit) {
  std::vector<std::pair<float, Floats>> generation(samples, {0.0F, Floats(size)});
  const auto cheaper = [](const auto& a, const auto& b) { return a.first < b.first; };
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (auto& [cost, sample] : generation) cost = draw(sample);
    std::nth_element(generation.begin(), generation.begin() + samples / 10, generation.end(), cheaper);
    refit(std::span(generation).first(samples / 10));
  }
}

template <class Elite, class Term>
float elite_mean(const Elite& elite, const Term& term) {
  float sum = 0;
  for (const auto& member : elite) sum += term(member.second);
  return sum / static_cast<float>(elite.size());
}

inline Floats rastrigin(int size, int samples, int iterations, Random& random) {
  Floats mean(size, 0);
  Floats deviation(size, 5);
  const auto draw = [&](Floats& x) {
    for (int i = 0; i < size; ++i) x[i] = mean[i] + deviation[i] * random.normal();
    return objectives::Rastrigin{}(x);
  };
  cross_entropy(size, samples, iterations, draw, [&](const auto& elite) {
    for (int i = 0; i < size; ++i) {
      const float centre = elite_mean(elite, [&](const Floats& x) { return x[i]; });
      const float variance = elite_mean(elite, [&](const Floats& x) { return square(x[i] - centre); });
      mean[i] = std::lerp(mean[i], centre, 0.7F);
      deviation[i] = std::lerp(deviation[i], std::sqrt(variance), 0.7F);
    }
  });
  return mean;
}

inline Floats max_cut(int nodes, int samples, int iterations, Random& random) {
  const objectives::MinusCut objective(nodes);
  Floats chances(nodes, 0.5F);
  const auto draw = [&](Floats& side) {
    for (int i = 0; i < nodes; ++i) side[i] = random.uniform() < chances[i] ? 1 : 0;
    return objective(side);
  };
  cross_entropy(nodes, samples, iterations, draw, [&](const auto& elite) {
    for (int i = 0; i < nodes; ++i) {
      chances[i] =
          std::lerp(chances[i], elite_mean(elite, [&](const Floats& side) { return side[i]; }), 0.7F);
    }
  });
  return chances;
}

inline Floats tours(const Table& distances, int samples, int iterations, Random& random) {
  const int n = static_cast<int>(distances.size());
  Floats weights(distances.size() * n, 1.0F / static_cast<float>(n - 1));
  Floats open(n);
  Floats sums(n);
  const auto draw = [&](Floats& tour) {
    std::ranges::fill(open, 1.0F);
    int from = 0;
    double length = 0;
    for (int step = 1; step < n; ++step) {
      open[from] = 0;
      float total = 0;
      for (int to = 0; to < n; ++to) sums[to] = total += open[to] * weights[from * n + to];
      const auto to = std::upper_bound(sums.begin(), sums.end() - 1, total * random.uniform()) - sums.begin();
      length += distances[from][to];
      tour[step] = static_cast<float>(from = static_cast<int>(to));
    }
    return static_cast<float>(length + distances[from][0]);
  };
  cross_entropy(n, samples, iterations, draw, [&](const auto& elite) {
    for (float& weight : weights) weight *= 0.3F;
    for (const auto& [cost, tour] : elite) {
      for (int i = 0; i < n; ++i) {
        weights[static_cast<int>(tour[i]) * n + static_cast<int>(tour[(i + 1) % n])] +=
            0.7F / static_cast<float>(elite.size());
      }
    }
  });
  return weights;
}

/// The probability that the bridge is 2 or longer, with `levels` levels and ten times as many final samples.
inline double bridge(int samples, int levels, Random& random) {
  const Floats nominal = {0.25F, 0.4F, 0.1F, 0.3F, 0.2F};
  Floats means = nominal;
  std::exponential_distribution<float> exponential;
  const auto draw = [&](Floats& x) {
    for (int i = 0; i < 5; ++i) x[i] = means[i] * exponential(random.engine);
    return -objectives::Bridge{}(x);
  };
  const auto ratio = [&](const Floats& x) {
    float factor = 1;
    float exponent = 0;
    for (int i = 0; i < 5; ++i) {
      factor *= means[i] / nominal[i];
      exponent -= x[i] * (1 / nominal[i] - 1 / means[i]);
    }
    return factor * std::exp(exponent);
  };
  cross_entropy(5, samples, levels, draw, [&](const auto& elite) {
    Floats sums(5);
    float total = 0;
    for (const auto& [cost, x] : elite) {
      const float weight = ratio(x);
      total += weight;
      for (int i = 0; i < 5; ++i) sums[i] += weight * x[i];
    }
    for (int i = 0; i < 5; ++i) means[i] = sums[i] / total;
  });
  Floats x(5);
  double sum = 0;
  for (int k = 0; k < 10 * samples; ++k) sum += draw(x) <= -2 ? ratio(x) : 0;
  return sum / (10 * samples);
}

}  // namespace mppi::inference::textbook
