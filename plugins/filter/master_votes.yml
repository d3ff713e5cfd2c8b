---
DOCUMENTATION:
  name: master_votes
  short_description: Tally the voters' answers and say who the master is
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - A master is agreed when a strict majority of O(voters) names it, and no voter names another, or has promised,
      above that master's newest epoch.
    - RV(_value.votes) has the order of Ganeti's C(GatherMasterVotes).
  positional: voters, myself
  options:
    _input:
      description:
        - Each voter's answer, by its name. An answer is a result of M(quorate.cluster.master_vote_info), any other
          mapping with C(master), C(epoch) and C(promised), or a bare name, which has epoch 0.
        - Anything else counts as silence. Answers of hosts that are not in O(voters) are ignored.
      type: dict
      required: true
    voters:
      description: The hosts that vote, each named once.
      type: list
      elements: str
      required: true
    myself:
      description: A voter to leave out of RV(_value.votes), as Ganeti did up to 2.11.6. It still counts in the verdict.
      type: str
  seealso:
    - module: quorate.cluster.master_vote_info

EXAMPLES: |
  - name: An old master is outvoted
    ansible.builtin.assert:
      that: (answers | quorate.cluster.master_votes(['db1', 'db2', 'db3'])).master == 'db2'
    vars:
      answers:
        db1: {master: db1, epoch: 1}
        db2: {master: db2, epoch: 2}
        db3: {master: db2, epoch: 2}

RETURN:
  _value:
    description: The verdict.
    type: dict
    contains:
      outcome:
        description: V(agreed); else V(no_quorum) if no majority answered; else V(disputed).
        type: str
      master:
        description: The master, or null unless it is agreed.
        type: str
      quorum:
        description: How many voters make a strict majority.
        type: int
      votes:
        description:
          - A C(master) and a C(count) for each name, by count and then by name, both descending.
          - Silence is counted under null, which comes last on a tie.
        type: list
        elements: dict
      silent:
        description: The voters that gave no answer, sorted.
        type: list
        elements: str
      dissenting:
        description: The voters that name another than the agreed master, sorted.
        type: list
        elements: str
