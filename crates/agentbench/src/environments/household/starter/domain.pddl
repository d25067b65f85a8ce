; The rules of the starter household games: one room, one player, one free hand.
; The player stands at a receptacle, or in the doorway at the start.
; grammar.txt gives each action its command and its feedback.
(define (domain household)
  (:requirements :adl :typing)
  (:types item receptacle itemkind receptaclekind entrance)

  (:predicates
    ; Fixed for the whole game.
    (objecttype ?o - item ?ok - itemkind)
    (receptacletype ?r - receptacle ?rk - receptaclekind)
    (accepts ?rk - receptaclekind ?ok - itemkind)
    (washable ?ok - itemkind)
    (heatable ?ok - itemkind)
    (coolable ?ok - itemkind)
    (different ?o - item ?p - item) ; listed only for the items that a goal counts

    ; Changed by play. A receptacle without a door is neither open nor closed.
    (standsat ?r - object)
    (holds ?o - item)
    (inreceptacle ?o - item ?r - receptacle)
    (isopen ?r - receptacle)
    (isclosed ?r - receptacle)
    (isclean ?o - item)
    (ishot ?o - item)
    (iscool ?o - item)
    (islit ?o - item)
    (noticed ?x - object))

  (:action walk
    :parameters (?from - object ?r - receptacle)
    :precondition (and (standsat ?from) (not (standsat ?r)))
    :effect (and (not (standsat ?from)) (standsat ?r)))

  (:action open
    :parameters (?r - receptacle)
    :precondition (and (standsat ?r) (isclosed ?r))
    :effect (and (not (isclosed ?r)) (isopen ?r)))

  (:action close
    :parameters (?r - receptacle)
    :precondition (and (standsat ?r) (isopen ?r))
    :effect (and (not (isopen ?r)) (isclosed ?r)))

  ; Everything but a lamp can be carried, one item at a time.
  (:action take
    :parameters (?o - item ?r - receptacle)
    :precondition (and (standsat ?r) (inreceptacle ?o ?r) (not (isclosed ?r))
                       (not (objecttype ?o lamptype))
                       (not (exists (?held - item) (holds ?held))))
    :effect (and (not (inreceptacle ?o ?r)) (holds ?o)))

  (:action put
    :parameters (?o - item ?ok - itemkind ?r - receptacle ?rk - receptaclekind)
    :precondition (and (holds ?o) (standsat ?r) (not (isclosed ?r))
                       (objecttype ?o ?ok) (receptacletype ?r ?rk) (accepts ?rk ?ok))
    :effect (and (not (holds ?o)) (inreceptacle ?o ?r)))

  ; An appliance works on the item in hand, even with its door closed.
  ; Heating and cooling undo each other.
  (:action clean
    :parameters (?o - item ?ok - itemkind ?r - receptacle)
    :precondition (and (holds ?o) (objecttype ?o ?ok) (washable ?ok)
                       (standsat ?r) (receptacletype ?r sinktype))
    :effect (and (isclean ?o)))

  (:action heat
    :parameters (?o - item ?ok - itemkind ?r - receptacle)
    :precondition (and (holds ?o) (objecttype ?o ?ok) (heatable ?ok)
                       (standsat ?r) (receptacletype ?r microwavetype))
    :effect (and (not (iscool ?o)) (ishot ?o)))

  (:action cool
    :parameters (?o - item ?ok - itemkind ?r - receptacle)
    :precondition (and (holds ?o) (objecttype ?o ?ok) (coolable ?ok)
                       (standsat ?r) (receptacletype ?r fridgetype))
    :effect (and (not (ishot ?o)) (iscool ?o)))

  ; A lamp stays lit.
  (:action light
    :parameters (?o - item ?r - receptacle)
    :precondition (and (standsat ?r) (inreceptacle ?o ?r) (objecttype ?o lamptype))
    :effect (and (islit ?o)))

  ; The rest only print text. Nothing reads `noticed`: it is there because an
  ; action with no effect is never offered.
  (:action look
    :parameters (?r - object)
    :precondition (and (standsat ?r))
    :effect (and (noticed ?r)))

  (:action inventory
    :parameters (?r - object)
    :precondition (and (standsat ?r))
    :effect (and (noticed ?r)))

  (:action inspectplace
    :parameters (?r - receptacle)
    :precondition (and (standsat ?r))
    :effect (and (noticed ?r)))

  (:action inspectitem
    :parameters (?o - item)
    :precondition (and (holds ?o))
    :effect (and (noticed ?o))))
