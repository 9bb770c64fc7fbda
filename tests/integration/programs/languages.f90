module scenario
  use, intrinsic :: iso_c_binding
  use perfroi
  implicit none
  interface
    integer(c_size_t) function prepare() bind(c)
      import
    end function
    subroutine fault(count) bind(c)
      import
      integer(c_long), value :: count
    end subroutine
    subroutine inside_c(callback) bind(c)
      import
      type(c_funptr), value :: callback
    end subroutine
  end interface
contains
  subroutine inner() bind(c)
    call perfroi_begin("inner")
    call fault(5_c_long)
    call perfroi_work(7)
    call perfroi_work(5000000000_c_int64_t)
    call perfroi_end("inner")
  end subroutine
end module

program languages
  use scenario
  implicit none
  type(perfroi_context) :: task
  character(40) :: padded
  integer :: i

  if (prepare() /= storage_size(task) / 8) error stop "the context has the wrong size"
  call perfroi_enable("all")
  do i = 1, 10
    call perfroi_begin("outer")
    call fault(2_c_long)
    call inside_c(c_funloc(inner))
    call perfroi_end("outer")
  end do
  call perfroi_disable("all")

  call perfroi_begin()
  call perfroi_end("   ")
  do i = 1, 20
    padded = " "//repeat("n", i)
    call perfroi_begin(padded)
    call perfroi_end(padded(:i + 1))
  end do

  call perfroi_resume(task)
  call perfroi_begin("task")
  call fault(1_c_long)
  call perfroi_suspend(task)
  call fault(100_c_long)
  call perfroi_resume(task)
  call fault(2_c_long)
  call perfroi_end("task")
end program
