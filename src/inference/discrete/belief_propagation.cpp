// Belief propagation for many agents. Messages along an agent's own path are exact after one backward and one
// forward pass, so only those between agents are stored and damped. All are costs: minus log messages.
#include <ranges>
#include <utility>

#include "backups.hpp"
#include "checks.hpp"
#include "mppi/inference/kl_control.hpp"
#include "pair_factor.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

namespace {

/// One direction of an interaction at one step. Links 2k and 2k + 1 are opposite.
struct Link {
  int factor;
  std::vector<double> message;  ///< To the receiver.
  std::vector<double> cavity;   ///< The receiver's belief without that message.
};

int opposite(int link) { return link ^ 1; }

double soft_min(std::vector<double> cost) { return normalise(cost, cost); }

std::vector<double> sum(std::vector<double> first, const std::vector<double>& second) {
  add_to(first, second);
  return first;
}

struct Chain {
  const SparseRows* passive;
  SparseRows arrivals;                     ///< Its transpose.
  Table cost;                              ///< Every state but the start is forbidden at step 0.
  std::vector<std::vector<int>> incoming;  ///< The links into each step.
  Table belief;
};

void check(const std::vector<Agent>& agents, const std::vector<Interaction>& interactions) {
  require(!agents.empty(), "agents is empty");
  std::int64_t numbers = 0;
  for (const auto& [problem, start] : agents) {
    discrete::check(problem);
    check_index("an agent's start", start, problem.passive.states());
    numbers += 2 * (std::int64_t{problem.horizon} + 1) * problem.passive.states();
  }
  for (const Interaction& interaction : interactions) {
    require(interaction.first_agent != interaction.second_agent, "agent ", interaction.first_agent,
            " interacts with itself");
    for (const int agent : {interaction.first_agent, interaction.second_agent}) {
      check_index("an interaction's agent", agent, static_cast<int>(agents.size()));
      const FiniteHorizonProblem& problem = agents[agent].problem;
      for (const int step : interaction.steps)
        check_index("an interaction's step", step, problem.horizon + 1);
      numbers += 2 * std::ssize(interaction.steps) * problem.passive.states();
    }
  }
  check_count("the count of numbers in all beliefs and messages", numbers, kMaxTableEntries);
}

class BeliefPropagation {
 public:
  BeliefPropagation(const std::vector<Agent>& agents, const std::vector<Interaction>& interactions) {
    for (const auto& [problem, start] : agents) {
      const SparseRows& passive = problem.passive.entries();
      Table cost = step_costs(problem);
      const double start_cost = cost[0][start];
      std::fill(cost[0].begin(), cost[0].end(), kInfinity);
      cost[0][start] = start_cost;
      const std::size_t steps = cost.size();
      chains_.push_back({&passive, transpose(passive, passive.rows()), std::move(cost),
                         std::vector<std::vector<int>>(steps), Table(steps)});
    }
    for (const Interaction& interaction : interactions) {
      Chain& first = chains_[interaction.first_agent];
      Chain& second = chains_[interaction.second_agent];
      const auto factor = static_cast<int>(factors_.size());
      factors_.emplace_back(interaction.costs, first.passive->rows(), second.passive->rows());
      factors_.push_back(factors_.back().reversed());
      for (const int step : interaction.steps) {
        add_link(first, step, factor);
        add_link(second, step, factor + 1);
      }
    }
  }

  MultiAgentSolution run(const BeliefPropagationOptions& options) && {
    MultiAgentSolution solution;
    Convergence& report = solution.convergence;
    for (; !report.converged && report.iterations < options.max_iterations; ++report.iterations) {
      report.residual = 0.0;
      for (Chain& chain : chains_) {
        if (update_beliefs(chain) == kInfinity) return {kInfinity, {}, {true, report.iterations + 1, 0.0}};
        report.residual = std::max(report.residual, send_messages(chain, options.damping));
      }
      report.converged = report.residual <= options.tolerance;
    }
    solution.cost = bethe_cost();
    if (solution.cost == kInfinity) return solution;
    for (Chain& chain : chains_) {
      for (auto& belief : chain.belief) normalise(belief, belief);
      solution.marginals.push_back(std::move(chain.belief));
    }
    return solution;
  }

 private:
  void add_link(Chain& receiver, int step, int factor) {
    receiver.incoming[step].push_back(static_cast<int>(links_.size()));
    links_.push_back({factor, std::vector<double>(receiver.passive->rows()), {}});
  }

  /// Returns the agent's optimal cost with the incoming messages as extra state costs.
  double update_beliefs(Chain& chain) {
    Table cost = chain.cost;
    for (std::size_t t = 0; t < cost.size(); ++t) {
      for (const int link : chain.incoming[t]) add_to(cost[t], links_[link].message);
    }
    Table after;
    const double total = soft_min(backward_pass(*chain.passive, cost, &after).front());
    std::vector<double> before(chain.passive->rows());
    for (std::size_t t = 0; t < cost.size(); ++t) {
      if (t > 0) before = soft_min_rows(chain.arrivals, sum(before, cost[t - 1]));
      chain.belief[t] = add_messages(chain.incoming[t], sum(sum(before, chain.cost[t]), after[t]));
    }
    return total;
  }

  /// Completes a belief, and stores its cavities. Each adds the messages before and after its own: taking its
  /// own from the belief would be infinity less infinity where a state is forbidden.
  std::vector<double> add_messages(const std::vector<int>& incoming, std::vector<double> belief) {
    for (const int link : incoming) {
      links_[link].cavity = belief;
      add_to(belief, links_[link].message);
    }
    std::vector<double> later(belief.size());
    for (const int link : std::views::reverse(incoming)) {
      add_to(links_[link].cavity, later);
      add_to(later, links_[link].message);
    }
    return belief;
  }

  std::vector<double> fresh_message(int link) const {
    return factors_[links_[link].factor].message(links_[opposite(link)].cavity);
  }

  /// Returns the residual of the messages before the update.
  double send_messages(const Chain& chain, double damping) {
    double residual = 0.0;
    for (const auto& incoming : chain.incoming) {
      for (const int link : incoming) {
        const std::vector<double> fresh = fresh_message(opposite(link));
        std::vector<double>& message = links_[opposite(link)].message;
        residual = std::max(residual, max_relative_change(message, fresh));
        for (std::size_t i = 0; i < fresh.size(); ++i) {
          // A state that has been ruled out stays so.
          if (message[i] != kInfinity) message[i] = damping * message[i] + (1.0 - damping) * fresh[i];
        }
      }
    }
    return residual;
  }

  /// The agents' costs count each pair twice, once in each message. This swaps both for the pair's own sum.
  double bethe_cost() {
    double cost = 0.0;
    for (Chain& chain : chains_) cost += update_beliefs(chain);
    for (int link = 0; link < std::ssize(links_) && cost != kInfinity; link += 2) {
      const Link& first = links_[link];
      const Link& second = links_[opposite(link)];
      cost += soft_min(sum(first.cavity, fresh_message(link))) - soft_min(sum(first.cavity, first.message));
      cost += soft_min(second.cavity) - soft_min(sum(second.cavity, second.message));
    }
    return cost;
  }

  std::vector<Chain> chains_;
  std::vector<PairFactor> factors_;
  std::vector<Link> links_;
};

}  // namespace

MultiAgentSolution solve_multi_agent(const std::vector<Agent>& agents,
                                     const std::vector<Interaction>& interactions,
                                     const BeliefPropagationOptions& options) {
  check(agents, interactions);
  require(options.damping >= 0.0 && options.damping < 1.0, "damping is ", options.damping,
          "; it must be from 0 to below 1");
  check_positive("tolerance", options.tolerance);
  check_positive("max_iterations", options.max_iterations);
  return BeliefPropagation(agents, interactions).run(options);
}

}  // namespace mppi::inference
