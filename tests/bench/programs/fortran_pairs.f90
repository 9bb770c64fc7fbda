! Times empty regions, as names.c does: fortran_pairs CALLS.
program fortran_pairs
  use, intrinsic :: iso_fortran_env, only: int64
  use perfroi
  implicit none
  character(20) :: argument
  integer(int64) :: calls, done, round, start, finish, rate

  call get_command_argument(1, argument)
  read (argument, *) calls
  do round = 1, 2
    call system_clock(start, rate)
    do done = 1, calls
      call perfroi_begin("kernel 00000")
      call perfroi_end("kernel 00000")
    end do
  end do
  call system_clock(finish)
  print *, 1d9 * (finish - start) / rate / calls
end program
