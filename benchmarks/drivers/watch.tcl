# Runs a script in OpenSees' own Tcl program for at most `seconds` of shaking, with no displays or
# recorders of its own. Writes its ground motions, its step and the floors' movement in `out`.
lassign $argv script out seconds floors dofs
lappend auto_path /usr/share/tcltk

namespace eval watch {
    variable log [open $::out/commands.txt w] started 0 out $::out
    variable seconds $::seconds floors $::floors dofs $::dofs
    fconfigure $log -buffering line
}
foreach name {model analyze recorder} {rename $name watch::$name}
foreach name {recorder display prp vrp vup vpn viewWindow plane projection port fill} {
    proc $name args {return 0}
}

proc watch::note {command args} {
    if {[string match *-filePath* $command]} {puts $::watch::log "[pwd]\t$command"}
}

proc model args {
    watch::model {*}$args
    trace add execution timeSeries enter watch::note
    catch {rename watch::pattern {}}
    rename pattern watch::pattern
    interp alias {} pattern {} watch::tagged
}

# OpenSees 3.8 no longer takes a time series inline, as these scripts give it.
proc watch::tagged {kind tag args} {
    if {$kind eq "UniformExcitation" && [llength [set series [lindex $args 2]]] > 1} {
        timeSeries Path [expr {9000 + $tag % 1000}] {*}[lrange $series 1 end]
        lset args 2 [expr {9000 + $tag % 1000}]
    }
    uplevel 1 [list ::watch::pattern $kind $tag {*}$args]
}

proc analyze {steps {size {}} args} {
    if {$size eq ""} {return [watch::analyze $steps]}
    if {!$::watch::started} {
        set ::watch::started 1
        set rest [lmap node $::watch::floors {lmap dof $::watch::dofs {nodeDisp $node $dof}}]
        puts $::watch::log "$size [concat {*}[concat {*}$rest]]"
        watch::recorder Node -file $::watch::out/floors.txt -precision 10 -time \
            -node {*}$::watch::floors -dof {*}$::watch::dofs disp
    }
    set left [expr {round(($::watch::seconds - [getTime]) / $size)}]
    if {$left <= 0} {
        wipe
        exit
    }
    watch::analyze [expr {min($steps, $left)}] $size {*}$args
}

source $script
wipe
