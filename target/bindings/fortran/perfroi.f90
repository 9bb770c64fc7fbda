! The marks of perfroi.h for Fortran. Compile this file with the program, and link with -lperfroi.
! A name's trailing blanks are ignored; with no name, the region is "roi".
module perfroi
  use, intrinsic :: iso_c_binding, only: c_char, c_int64_t, c_size_t
  use, intrinsic :: iso_fortran_env, only: int32, int64
  implicit none
  private
  public :: perfroi_begin, perfroi_end, perfroi_enable, perfroi_disable, perfroi_work
  public :: perfroi_context, perfroi_suspend, perfroi_resume, perfroi_capture, perfroi_adopt

  ! struct perfroi_context.
  type, bind(c) :: perfroi_context
    private
    integer(c_int64_t) :: words(256) = 0
  end type

  abstract interface
    subroutine mark(name, length) bind(c)
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine

    subroutine count_work(units) bind(c)
      import :: c_int64_t
      integer(c_int64_t), value :: units
    end subroutine

    subroutine change_context(context) bind(c)
      import :: perfroi_context
      type(perfroi_context), intent(inout) :: context
    end subroutine

    subroutine read_context(context) bind(c)
      import :: perfroi_context
      type(perfroi_context), intent(in), optional :: context
    end subroutine
  end interface

  procedure(mark), bind(c, name="perfroi_begin_n") :: c_begin
  procedure(mark), bind(c, name="perfroi_end_n") :: c_end
  procedure(mark), bind(c, name="perfroi_enable_n") :: c_enable
  procedure(mark), bind(c, name="perfroi_disable_n") :: c_disable
  procedure(count_work), bind(c, name="perfroi_work") :: c_work
  procedure(change_context), bind(c, name="perfroi_suspend") :: c_suspend
  procedure(change_context), bind(c, name="perfroi_resume") :: c_resume
  procedure(change_context), bind(c, name="perfroi_capture") :: c_capture
  procedure(read_context), bind(c, name="perfroi_adopt") :: c_adopt

  ! The loader fills in pointers at the start. It would look up a plain call's symbol at its first
  ! use, and a region would be charged for that.
  procedure(mark), pointer :: begin => c_begin, finish => c_end
  procedure(mark), pointer :: enable => c_enable, disable => c_disable
  procedure(count_work), pointer :: work => c_work
  procedure(change_context), pointer :: suspend => c_suspend
  procedure(change_context), pointer :: resume => c_resume
  procedure(change_context), pointer :: capture => c_capture
  procedure(read_context), pointer :: adopt => c_adopt

  interface perfroi_work
    module procedure work_32, work_64
  end interface

contains

  ! len_trim, with no call into the compiler's library.
  pure recursive integer(c_size_t) function trimmed(name) result(length)
    character(*), intent(in) :: name
    length = len(name, c_size_t)
    do while (length >= 8)
      if (transfer(name(length - 7:length), 0_int64) /= transfer("        ", 0_int64)) exit
      length = length - 8
    end do
    do while (length > 0)
      if (iachar(name(length:length)) /= iachar(" ")) exit
      length = length - 1
    end do
  end function

  recursive subroutine send(to, name)
    procedure(mark) :: to
    character(*), intent(in), optional :: name
    if (present(name)) then
      call to(name, trimmed(name))
    else
      call to("", 0_c_size_t)
    end if
  end subroutine

  recursive subroutine perfroi_begin(name)
    character(*), intent(in), optional :: name
    call send(begin, name)
  end subroutine

  recursive subroutine perfroi_end(name)
    character(*), intent(in), optional :: name
    call send(finish, name)
  end subroutine

  recursive subroutine perfroi_enable(name)
    character(*), intent(in), optional :: name
    call send(enable, name)
  end subroutine

  recursive subroutine perfroi_disable(name)
    character(*), intent(in), optional :: name
    call send(disable, name)
  end subroutine

  recursive subroutine work_32(units)
    integer(int32), intent(in) :: units
    call work(int(max(units, 0_int32), c_int64_t))
  end subroutine

  recursive subroutine work_64(units)
    integer(int64), intent(in) :: units
    call work(max(units, 0_int64))
  end subroutine

  recursive subroutine perfroi_suspend(context)
    type(perfroi_context), intent(inout) :: context
    call suspend(context)
  end subroutine

  recursive subroutine perfroi_resume(context)
    type(perfroi_context), intent(inout) :: context
    call resume(context)
  end subroutine

  recursive subroutine perfroi_capture(context)
    type(perfroi_context), intent(inout) :: context
    call capture(context)
  end subroutine

  ! With no context, it ends the adoption.
  recursive subroutine perfroi_adopt(context)
    type(perfroi_context), intent(in), optional :: context
    call adopt(context)
  end subroutine

end module
