# Makes a plain Tcl interpreter into OpenSees', with its files seen through an overlay.

encoding system utf-8
set argv {}
set argc 0
set ::quakefit::unread {}

proc ::quakefit::ask {args} {
    lassign [python {*}$args] code result
    if {$code eq "stop"} {
        # No `catch` in the script can hold this.
        ask unread {*}[dict keys $::quakefit::unread]
        interp cancel -unwind
        return -code error stopped
    }
    return -code $code $result
}

# The file and line of the innermost command that has them.
proc ::quakefit::place {} {
    for {set level [info frame]} {$level > 0} {incr level -1} {
        set frame [info frame $level]
        if {[dict exists $frame file]} {
            return "[tcl_file tail [dict get $frame file]], line [dict get $frame line]"
        }
    }
}

# A script that seeds from the clock would give another model each time.
proc ::quakefit::seed {seed} {
    expr {srand($seed)}
    rename ::tcl::mathfunc::srand ::quakefit::tcl_srand
    proc ::tcl::mathfunc::srand {given} [format {
        set from_clock [expr {$given == [pid]}]
        foreach unit {seconds milliseconds microseconds clicks} {
            if {abs(double($given) / [clock $unit] - 1) < 1e-4} {set from_clock 1}
        }
        ::quakefit::tcl_srand [expr {$from_clock ? %d : $given}]
    } $seed]
}

# A parameter keeps its value until it is first read, whatever default the script sets.
proc ::quakefit::give {name value} {
    set ::$name $value
    dict set ::quakefit::unread $name $value
    trace add variable ::$name {read write} [list ::quakefit::keep $name]
}

proc ::quakefit::keep {name _ _ operation} {
    variable unread
    if {$operation eq "read"} {
        dict unset unread $name
    } elseif {[dict exists $unread $name]} {
        set ::$name [dict get $unread $name]
    }
}

foreach name {source open file cd glob exec load} {
    rename ::$name ::quakefit::tcl_$name
}
foreach name $::quakefit::commands {
    interp alias {} ::$name {} ::quakefit::ask opensees $name
}
unset name
interp alias {} ::pset {} ::set
interp alias {} ::quit {} ::exit

proc exit {args} {::quakefit::ask exit}

proc load {first args} {
    if {[string is digit -strict $first]} {
        tailcall ::quakefit::ask opensees load $first {*}$args
    }
    tailcall ::quakefit::tcl_load $first {*}$args
}

# These two may end with a block of commands, which sees the caller's variables.
proc pattern {kind tag args} {
    set block {}
    if {$kind ne "UniformExcitation" && [llength $args] > ($kind eq "Plain")
            && ![string is double -strict [lindex $args end]]} {
        set block [lindex $args end]
        set args [lrange $args 0 end-1]
    }
    ::quakefit::ask opensees pattern $kind $tag {*}[expr {$kind eq "Plain" ? $args : {}}]
    tailcall eval $block
}

proc section {kind args} {
    set block {}
    if {[string match -nocase *fiber* $kind] && [regexp {\s} [lindex $args end]]} {
        set block [lindex $args end]
        set args [lrange $args 0 end-1]
    }
    ::quakefit::ask opensees section $kind {*}$args
    tailcall eval $block
}

proc source {args} {
    lset args end [::quakefit::ask source [lindex $args end]]
    tailcall ::quakefit::tcl_source {*}$args
}

proc cd {{folder ~}} {::quakefit::tcl_cd [::quakefit::ask reading $folder]}

proc open {path {access r} args} {
    if {[string index $path 0] eq "|"} {
        return [::quakefit::aside [string range $path 1 end] \
            ::quakefit::tcl_open $path $access {*}$args]
    }
    if {[regexp {^[wa]|\+|WRONLY|RDWR} $access]} {
        set path [::quakefit::ask writing $path [expr {![regexp {^w|TRUNC} $access]}]]
    } else {
        set path [::quakefit::ask reading $path]
    }
    ::quakefit::tcl_open $path $access {*}$args
}

proc exec {args} {::quakefit::aside $args ::quakefit::tcl_exec {*}$args}

proc ::quakefit::aside {words args} {
    set home [pwd]
    tcl_cd [ask aside {*}$words]
    try $args finally {tcl_cd $home}
}

proc glob {args} {
    set given $args
    set options {-directory {} -types {}}
    while {[string match -* [lindex $args 0]]} {
        set args [lassign $args flag]
        set flag [tcl::prefix match {-directory -join -nocomplain -path -tails -types --} $flag]
        if {$flag eq "--"} break
        if {$flag eq "-path"} {tailcall ::quakefit::tcl_glob {*}$given}
        if {$flag in {-directory -types}} {set args [lassign $args value]} else {set value 1}
        dict set options $flag $value
    }
    if {[dict exists $options -join]} {set args [list [join $args /]]}
    set folder [dict get $options -directory]
    if {$folder ne ""} {set folder [string trimright $folder /]/}
    set found {}
    foreach pattern $args {
        regexp {^([^][*?{}]*/)?(.*)$} $pattern -> start rest
        foreach layer [::quakefit::ask layers $folder$start.] {
            foreach tail [::quakefit::tcl_glob -nocomplain -tails -directory $layer \
                    -types [dict get $options -types] -- $rest] {
                if {![file exists $folder$start$tail]} continue
                lappend found [expr {[dict exists $options -tails] ? "" : $folder}]$start$tail
            }
        }
    }
    if {![llength $found] && ![dict exists $options -nocomplain]} {
        return -code error "no files matched glob pattern \"[join $args]\""
    }
    lsort -unique $found
}

proc file {action args} {
    set action [tcl::prefix match -error {} {
        atime attributes copy delete executable exists isdirectory isfile link lstat mkdir mtime
        readable rename size stat type writable
    } [set given $action]]
    set paths [lsearch -all -inline -not -regexp $args {^-(force|-|symbolic|hard)$}]
    switch -- $action {
        {} {tailcall ::quakefit::tcl_file $given {*}$args}
        mkdir {foreach path $paths {::quakefit::ask mkdir $path}}
        delete {
            foreach path $paths {
                set twin [::quakefit::ask delete $path]
                if {$twin ne ""} {::quakefit::tcl_file delete -force -- $twin}
            }
        }
        copy - rename - link {
            if {$action eq "link"} {set paths [lreverse $paths]}
            foreach path [lrange $paths 0 end-1] {
                set target [lindex $paths end]
                if {[file isdirectory $target]} {set target $target/[file tail $path]}
                ::quakefit::tcl_file copy -force -- \
                    [::quakefit::ask reading $path] [::quakefit::ask writing $target 0]
                if {$action eq "rename"} {file delete $path}
            }
        }
        default {
            set changes [expr {$action in {atime attributes mtime} && [llength $args] > 1}]
            set path [lindex $args 0]
            lset args 0 [::quakefit::ask {*}[expr {
                $changes ? [list writing $path 1] : [list reading $path]
            }]]
            tailcall ::quakefit::tcl_file $action {*}$args
        }
    }
}
