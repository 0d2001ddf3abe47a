cimport cython
from prodsys.containers cimport FloatVector, Heap, IntVector
from prodsys.database.tables cimport Database
from prodsys.database.words cimport Words
from prodsys.matching.joins cimport Join
from prodsys.planning.hierarchical.stage cimport Stage
from prodsys.planning.hierarchical.trail_space cimport TrailSpace
from prodsys.planning.lifted.numbering cimport Sequences
from prodsys.planning.lifted.space cimport StepJoin
from prodsys.search.algorithm cimport Search

cdef double inf, _STALE
cdef int _MATCH, _STEP, _CALL, _TAIL_CALL, _RETURN, _WRITTEN, _NEAREST, _GUIDED, _NO_CHILD, _NO_MATCH_YET, _FIRST_MATCHES, _HEAD
cdef int _FOR_A_GOAL, _ROW_WORK, _ITEM_WORK

cdef class Progression(Search):
    cdef TrailSpace _trail
    cdef Database _database
    cdef list _stages, _outer_hopes
    cdef Stage _top
    cdef int _order
    cdef Sequences _items, _calls, _answers, _seen
    cdef Words _item, _key, _values, _other
    cdef FloatVector _costs, _outer
    cdef IntVector _lengths, _is_done, _last_waiting, _last_answer, _earlier, _stack, _hopeless, _fresh, _legs
    cdef int _leg, _leg_count
    cdef Heap _heap
    cdef public double bound
    cdef readonly int last, furthest
    @cython.locals(stage=Stage)
    cpdef step(self)
    @cython.locals(stage=Stage)
    cpdef tuple arguments(self, int number)
    cpdef Stage stage_of(self, int item)
    cpdef int state_of(self, int item) except -1
    cpdef tuple values(self, int item)
    cpdef double cost_of(self, int item) noexcept
    cpdef int caller(self, int number) except -2
    cdef int _next_item(self) except? -1
    cdef bint _is_hopeless(self, int item, Stage stage) except -1
    @cython.locals(first=Stage)
    cdef _expand(self, int item, Stage stage)
    @cython.locals(count=cython.int, following=Stage, is_resumed=cython.bint, is_found=cython.bint, join=Join)
    cdef _match(self, int item, Stage stage, bint wants_all)
    @cython.locals(is_first=cython.bint, join=StepJoin)
    cdef _take(self, int item, Stage stage)
    @cython.locals(trail=TrailSpace)
    cdef int _judge_novelty(self, int leg) except -1
    cdef void _new_leg(self) noexcept
    cdef StepJoin _step_join(self, Stage stage)
    @cython.locals(callee=Stage, following=Stage)
    cdef _call(self, int item, Stage stage)
    @cython.locals(cost=cython.double)
    cdef _enter(self, int item, Stage stage, int call)
    cdef _answer(self, int item, Stage stage)
    @cython.locals(returning=Stage, stage=Stage)
    cdef _deliver(self, int answer, int waiting)
    cdef _go_on(self, int item, Stage stage, int call, int state, int arrival, double cost, long long length)
    cdef int _spread(self, Stage stage, Words item) except -1
    cdef int _pick_given(self, Stage stage, Words item) except -1
    cdef int _begin(self, Stage stage, int call, int state) except -1
    cdef double _left(self, Stage stage) noexcept
    cdef _add(self, Stage stage, int parent, int arrival, double cost, long long length)
    cdef int _add_call(self, double outer, hopes) except -1
    cdef void _reverse_fresh(self, Py_ssize_t first) noexcept
    cdef int _queue_fresh(self) except -1
    cdef void _fail(self, int item) noexcept
