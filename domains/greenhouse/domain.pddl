; A gardener with one can waters every dry bed, in PDDL with types and action costs.
(define (domain greenhouse)
  (:requirements :typing :negative-preconditions :universal-preconditions :action-costs)
  (:types place - object bed - place)
  (:predicates (at ?p - place) (path ?from ?to - place) (tap ?p - place) (dry ?b - bed) (can-full))
  (:functions (total-cost) (distance ?from ?to - place) - number)

  (:action walk
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (path ?from ?to))
    :effect (and (at ?to) (not (at ?from)) (increase (total-cost) (distance ?from ?to))))

  (:action fill-can
    :parameters (?p - place)
    :precondition (and (at ?p) (tap ?p) (not (can-full)))
    :effect (and (can-full) (increase (total-cost) 1)))

  (:action water
    :parameters (?b - bed)
    :precondition (and (at ?b) (dry ?b) (can-full))
    :effect (and (not (dry ?b)) (not (can-full)) (increase (total-cost) 1))))
